//! The shadow of a point or spot light: what it sees through each side of a cube.
//!
//! A spot light that is not too wide needs only one side, which is turned and narrowed to its cone, and is larger.

use glam::{DMat3, UVec2, Vec4};
use softbox_geometry::{CameraFrame, Lens};

use crate::{
    PunctualKind, View,
    scene::light::{LightInstance, PlacedLight},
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

/// In degrees from its axis. A wider spot light takes the whole cube.
const WIDEST_CONE: f64 = 60.0;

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
}

/// How one light's shadow is laid out.
#[derive(Clone, Copy)]
pub struct CubeLayout {
    /// In texels, as is the distance from the light to a side.
    side: u32,
    focal_length: f32,
    /// For a single side: the cube's axes in the world. The light shines along the first.
    cone_axes: Option<DMat3>,
}

impl CubeLayout {
    pub fn new(light: &PlacedLight, CubeSize { side }: CubeSize) -> Self {
        match light.punctual_light.punctual_kind {
            PunctualKind::Spot { outer, .. } if outer <= WIDEST_CONE => {
                let (across, up) = light.direction.any_orthonormal_pair();
                Self {
                    side: side * 2,
                    focal_length: (f64::from(side - APRON) / libm::tan(outer.max(1.0).to_radians())) as f32,
                    cone_axes: Some(DMat3::from_cols(light.direction, across, up)),
                }
            }
            _ => Self { side, focal_length: (side / 2 - APRON) as f32, cone_axes: None },
        }
    }

    /// The normal-offset bias, a metre from the light.
    #[inline(always)]
    pub fn normal_offset(&self) -> f32 {
        NORMAL_OFFSET / self.focal_length
    }
}

impl Tile<'_> {
    #[cold]
    #[inline(never)]
    pub(crate) fn draw_shadow_cube<'l, S: Simd>(
        &mut self,
        s: S,
        light: &'l LightInstance,
        cube: &CubeLayout,
    ) -> &'l [u32] {
        light.shadow.get_or_init(|| {
            let fov_degrees = libm::atan(f64::from(cube.side) / 2.0 / f64::from(cube.focal_length)).to_degrees() * 2.0;
            let (axes, sides) = cube.cone_axes.map_or((DMat3::IDENTITY, 6), |axes| (axes, 1));
            let mut texels = vec![0; (cube.side * cube.side * sides) as usize + 4];
            for (side, texels) in texels.chunks_exact_mut((cube.side * cube.side) as usize).enumerate() {
                let v = axes.col((side / 2 + 2) % 3);
                let n = axes.col(side / 2) * if side % 2 == 0 { -1.0 } else { 1.0 };
                let frame = CameraFrame { eye: light.placed.position, u: v.cross(n), v, n };
                let lens = Lens::Perspective { fov_degrees, near: NEAR, far: f64::INFINITY };
                self.draw_casters(s, &View::through(frame, lens, UVec2::splat(cube.side)), None, texels);
            }
            texels.into()
        })
    }
}

/// The side of the cube that a point is seen through, and how far it is ahead, across and up in that.
#[inline(always)]
fn seen_through<S: Simd>(s: S, cube: &CubeLayout, point: [Floats<S>; 3]) -> (Floats<S>, [Floats<S>; 3]) {
    let zero = Floats::splat(s, 0.0);
    if let Some(axes) = cube.cone_axes {
        let rows: [Vec4; 3] = each!(axis in 3 => axes.col(axis).as_vec3().extend(0.0));
        return (zero, each!(axis in 3 => row_times_direction(rows[axis], point)));
    }
    let reach = each!(axis in 3 => point[axis].abs());
    let (is_x, is_y) = (reach[0].simd_ge(reach[1].max(reach[2])), reach[1].simd_ge(reach[2]));
    let turned =
        each!(turn in 3 => is_x.select(point[turn], is_y.select(point[(turn + 1) % 3], point[(turn + 2) % 3])));
    let side = is_x.select(zero, is_y.select(zero + 2.0, zero + 4.0)) + turned[0].simd_lt(0.0).select(zero + 1.0, zero);
    (side, turned)
}

/// The share of the four texels round a point, which is measured from the light, that have nothing in front of it.
#[inline(always)]
pub fn unshadowed<S: Simd>(s: S, texels: &[u32], cube: &CubeLayout, point: [Floats<S>; 3]) -> Floats<S> {
    let zero = Floats::splat(s, 0.0);
    let (side, [ahead, across, up]) = seen_through(s, cube, point);
    let (per_ahead, middle) = (ahead.recip(), cube.side as f32 / 2.0 - 0.5);
    let place = each!(axis in 2 => clamp([across * per_ahead, up * per_ahead.abs()][axis] * -cube.focal_length + middle, 0.0, cube.side as f32 - 1.001));
    let whole = each!(axis in 2 => place[axis].floor());
    let start =
        ((side * cube.side as f32 + whole[1]) * cube.side as f32 + whole[0]).to_int::<Ints<S>>().cast_unsigned();
    let (starts, reversed_depth) =
        (each!(row in 2 => Lanes::from(start + row as u32 * cube.side)), per_ahead.abs() * (NEAR as f32 * 1.002));
    let places = Gather::new(s, texels, &starts);
    let [above, below] = each!(row in 2 => {
        let taps = places.words(s, row);
        let [left, right] = each!(column in 2 => taps[column].bitcast::<Floats<S>>().simd_gt(reversed_depth).select(zero, zero + 1.0));
        left + (right - left) * (place[0] - whole[0])
    });
    above + (below - above) * (place[1] - whole[1])
}
