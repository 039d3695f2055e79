//! The shadow of a point or spot light: what it sees through each side of a cube.

use glam::{DVec3, UVec2};
use softbox_geometry::{CameraFrame, Lens};

use crate::{
    View,
    scene::light::LightInstance,
    simd::{lanes::*, primitives::Gather},
    tile::Tile,
};

/// What the shadows of all a scene's point and spot lights may take. Past it, they are drawn at a lower resolution.
pub const MAX_SHADOW_CUBE_BYTES: usize = 512 << 20;

/// The resolutions, in texels along an edge.
const SIDES: [u32; 10] = [384, 256, 192, 128, 96, 64, 48, 32, 16, 8];
/// In texels: what is round each side for the filter.
const APRON: u32 = 2;
/// In metres. What is nearer a light than this casts no shadow.
const NEAR: f64 = 0.05;
/// How far a point is moved off its face before it is looked up, in texels.
const NORMAL_OFFSET: f32 = 1.8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CubeSize {
    side: u32,
}

impl Default for CubeSize {
    fn default() -> Self {
        Self::for_lights(0)
    }
}

impl CubeSize {
    /// The largest that this many lights can each have.
    pub fn for_lights(count: usize) -> Self {
        let fits = |side: &u32| (side * side * 6) as usize * size_of::<u32>() * count <= MAX_SHADOW_CUBE_BYTES;
        Self { side: SIDES.into_iter().find(fits).unwrap_or(SIDES[SIDES.len() - 1]) }
    }

    /// The distance from the light to a side, in texels.
    #[inline(always)]
    fn focal_length(self) -> f32 {
        (self.side / 2 - APRON) as f32
    }

    /// The normal-offset bias, a metre from the light.
    #[inline(always)]
    pub fn normal_offset(self) -> f32 {
        NORMAL_OFFSET / self.focal_length()
    }
}

impl Tile<'_> {
    #[cold]
    #[inline(never)]
    pub(crate) fn draw_shadow_cube<'l, S: Simd>(&mut self, s: S, punctual_light: &'l LightInstance) -> &'l [u32] {
        let size = self.job.render_scene.cube_size;
        punctual_light.shadow.get_or_init(|| {
            let fov_degrees =
                libm::atan(f64::from(size.side) / 2.0 / f64::from(size.focal_length())).to_degrees() * 2.0;
            let mut texels = vec![0; (size.side * size.side * 6) as usize + 4];
            for (side, texels) in texels.chunks_exact_mut((size.side * size.side) as usize).enumerate() {
                let (v, n) =
                    (DVec3::AXES[(side / 2 + 2) % 3], DVec3::AXES[side / 2] * if side % 2 == 0 { -1.0 } else { 1.0 });
                let frame = CameraFrame { eye: punctual_light.placed.position, u: v.cross(n), v, n };
                let view = View::through(
                    frame,
                    Lens::Perspective { fov_degrees, near: NEAR, far: f64::INFINITY },
                    UVec2::splat(size.side),
                );
                self.draw_casters(s, &view, None, texels);
            }
            texels.into()
        })
    }
}

/// The share of the four texels round a point, which is measured from the light, that have nothing in front of it.
#[inline(always)]
pub fn unshadowed<S: Simd>(s: S, texels: &[u32], size: CubeSize, point: [Floats<S>; 3]) -> Floats<S> {
    let (reach, zero) = (each!(axis in 3 => point[axis].abs()), Floats::splat(s, 0.0));
    let (is_x, is_y) = (reach[0].simd_ge(reach[1].max(reach[2])), reach[1].simd_ge(reach[2]));
    let [ahead, across, up] =
        each!(turn in 3 => is_x.select(point[turn], is_y.select(point[(turn + 1) % 3], point[(turn + 2) % 3])));
    let side = is_x.select(zero, is_y.select(zero + 2.0, zero + 4.0)) + ahead.simd_lt(0.0).select(zero + 1.0, zero);
    let (per_ahead, middle) = (ahead.recip(), size.side as f32 / 2.0 - 0.5);
    let place = each!(axis in 2 => clamp([across * per_ahead, up * per_ahead.abs()][axis] * -size.focal_length() + middle, 0.0, size.side as f32 - 1.001));
    let whole = each!(axis in 2 => place[axis].floor());
    let start =
        ((side * size.side as f32 + whole[1]) * size.side as f32 + whole[0]).to_int::<Ints<S>>().cast_unsigned();
    let (starts, reversed_depth) =
        (each!(row in 2 => Lanes::from(start + row as u32 * size.side)), per_ahead.abs() * (NEAR as f32 * 1.002));
    let places = Gather::new(s, texels, &starts);
    let [above, below] = each!(row in 2 => {
        let taps = places.words(s, row);
        let [left, right] = each!(column in 2 => taps[column].bitcast::<Floats<S>>().simd_gt(reversed_depth).select(zero, zero + 1.0));
        left + (right - left) * (place[0] - whole[0])
    });
    above + (below - above) * (place[1] - whole[1])
}
