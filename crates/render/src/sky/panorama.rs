//! Equirectangular pictures of all directions. The middle of one is −Z, and its top row is straight up.

use std::{
    f32::consts::{PI, TAU},
    sync::{Arc, LazyLock, OnceLock},
};

use glam::{Vec2, Vec3};
use parking_lot::Mutex;

use super::{
    backdrop::Backdrop,
    light::SkyLight,
    radiance::{brightness, limited, unpack_radiance},
    reflections::MIRROR_LIMIT,
};
use crate::{Image, Tone, srgb_to_linear};

/// Light is worked out from a copy that is at most this wide.
const LIGHTING_WIDTH: usize = 1024;
/// The cosine of the angle, 8°, within which bright light belongs to the sun.
const SUN_REACH: f32 = 0.99;

/// A picture that surrounds the scene, with what has been built from it.
pub struct Panorama {
    pixels: PanoramaPixels,
    light: OnceLock<PanoramaLight>,
    last_backdrop: Mutex<Option<Arc<Backdrop>>>,
}

/// The light of a panorama. Its sun is apart from the rest, so that it can cast shadows and does not sparkle.
pub struct PanoramaLight {
    /// All but the sun.
    pub sky: Arc<SkyLight>,
    /// A unit vector.
    pub toward_sun: Vec3,
    /// As [`Sun::color`](crate::Sun::color). It is black if nothing in the picture is bright enough to be a sun.
    pub sunlight: Vec3,
}

#[derive(Clone)]
pub(super) struct PanoramaPixels {
    pub image: Arc<Image>,
    /// Whether they are packed radiance, and not sRGB.
    pub is_hdr: bool,
}

impl Panorama {
    /// From an ordinary image.
    pub fn of_srgb(image: Arc<Image>) -> Self {
        Self::new(PanoramaPixels { image, is_hdr: false })
    }

    /// From an image whose pixels come from [`pack_radiance`](crate::pack_radiance).
    pub fn of_radiance(image: Arc<Image>) -> Self {
        Self::new(PanoramaPixels { image, is_hdr: true })
    }

    fn new(pixels: PanoramaPixels) -> Self {
        Self { pixels, light: OnceLock::new(), last_backdrop: Mutex::default() }
    }

    /// Whether it can hold light that is brighter than white.
    pub fn is_hdr(&self) -> bool {
        self.pixels.is_hdr
    }

    /// Its colours on the screen. Asking again for the same gives the same one.
    pub fn backdrop(&self, tone: Tone) -> Arc<Backdrop> {
        let mut last = self.last_backdrop.lock();
        last.take_if(|backdrop| backdrop.tone != tone);
        last.get_or_insert_with(|| Backdrop::new(self.pixels.clone(), tone).into()).clone()
    }

    /// The first call works it out.
    pub fn light(&self) -> &PanoramaLight {
        self.light.get_or_init(|| {
            let mut picture = LinearPicture::of(&self.pixels);
            let (toward_sun, sunlight) = if self.is_hdr() { picture.take_sun() } else { (Vec3::Y, Vec3::ZERO) };
            let sky = SkyLight::photographed(move |direction| picture.toward(direction)).into();
            PanoramaLight { sky, toward_sun, sunlight }
        })
    }
}

impl PanoramaPixels {
    /// When it has been halved this often.
    pub fn size(&self, level: u32) -> [usize; 2] {
        [self.image.width, self.image.height].map(|side| (side >> level).max(1))
    }

    /// A row of that smaller picture, in linear values.
    pub fn row(&self, level: u32, y: usize) -> Vec<Vec3> {
        static LINEAR: LazyLock<[f32; 256]> =
            LazyLock::new(|| std::array::from_fn(|level| srgb_to_linear(level as f32 / 255.0)));
        let ([width, height], linear) = (self.size(level), &*LINEAR);
        let decode = |&pixel: &u32| {
            if self.is_hdr {
                return unpack_radiance(pixel);
            }
            Vec3::from([16, 8, 0].map(|shift| linear[(pixel >> shift & 0xff) as usize]))
        };
        let rows = y * self.image.height / height..(y + 1) * self.image.height / height;
        let mut colors = vec![Vec3::ZERO; width];
        for source in rows.clone().map(|y| self.image.row(y)) {
            let mut start = 0;
            for (x, color) in colors.iter_mut().enumerate() {
                let end = (x + 1) * source.len() / width;
                *color += source[start..end].iter().map(decode).sum::<Vec3>() / ((end - start) * rows.len()) as f32;
                start = end;
            }
        }
        colors
    }
}

struct LinearPicture {
    width: usize,
    height: usize,
    colors: Vec<Vec3>,
}

impl LinearPicture {
    fn of(pixels: &PanoramaPixels) -> Self {
        let level = pixels.image.width.max(pixels.image.height).div_ceil(LIGHTING_WIDTH).next_power_of_two().ilog2();
        let [width, height] = pixels.size(level);
        Self { width, height, colors: (0..height).flat_map(|y| pixels.row(level, y)).collect() }
    }

    fn direction(&self, index: usize) -> Vec3 {
        let (sin_turn, cos_turn) = libm::sincosf((((index % self.width) as f32 + 0.5) / self.width as f32 - 0.5) * TAU);
        let (level, up) = libm::sincosf(((index / self.width) as f32 + 0.5) / self.height as f32 * PI);
        Vec3::new(sin_turn * level, up, -cos_turn * level)
    }

    /// Of each pixel in a row.
    fn solid_angle(&self, y: usize) -> f32 {
        let [top, bottom] = [y, y + 1].map(|y| libm::cosf(y as f32 / self.height as f32 * PI));
        (top - bottom) * TAU / self.width as f32
    }

    /// Dims the brightest spot to what a mirror can show. Gives its direction, and the light that was taken, over π.
    fn take_sun(&mut self) -> (Vec3, Vec3) {
        let mut total = 0.0;
        for (y, row) in self.colors.chunks(self.width).enumerate() {
            total += brightness(row.iter().sum()) * self.solid_angle(y);
        }
        let limit = total / (2.0 * TAU) * MIRROR_LIMIT;
        let bright = Vec::from_iter((0..self.colors.len()).filter(|&index| brightness(self.colors[index]) > limit));
        let brightest =
            bright.iter().max_by(|&&a, &&b| brightness(self.colors[a]).total_cmp(&brightness(self.colors[b])));
        let middle = brightest.map_or(Vec3::Y, |&index| self.direction(index));

        let (mut toward_sun, mut sunlight) = (Vec3::ZERO, Vec3::ZERO);
        for index in bright {
            let direction = self.direction(index);
            if direction.dot(middle) > SUN_REACH {
                let left = limited(self.colors[index], limit);
                let taken = (self.colors[index] - left) * self.solid_angle(index / self.width) / PI;
                self.colors[index] = left;
                toward_sun += direction * brightness(taken);
                sunlight += taken;
            }
        }
        (toward_sun.normalize_or(middle), sunlight)
    }

    /// A bilinear sample.
    fn toward(&self, Vec3 { x, y, z }: Vec3) -> Vec3 {
        let place = Vec2::new(libm::atan2f(x, -z) / TAU + 1.5, libm::acosf(y.clamp(-1.0, 1.0)) / PI);
        let place = (place * Vec2::new(self.width as f32, self.height as f32) - 0.5).max(Vec2::ZERO);
        let (left, top) = (place.x as usize, place.y as usize);
        let [above, below] = [top, top + 1].map(|y| {
            let row = &self.colors[y.min(self.height - 1) * self.width..];
            row[left % self.width].lerp(row[(left + 1) % self.width], place.x - left as f32)
        });
        above.lerp(below, place.y - top as f32)
    }
}
