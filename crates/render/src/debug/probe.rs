//! What is at one pixel, by the same code that draws it.

use fearless_simd::dispatch;
use glam::{DVec2, DVec3, UVec2};
use softbox_geometry::PlaneVectors;

use crate::{
    ObjectId, ProbedMaterial, RenderScene, RenderSettings, Renderer, View, Visible,
    tile::{Job, Sunlight, TILE, Tile},
};

/// A face at a pixel.
#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// The object that the face belongs to.
    pub object: ObjectId,
    /// For a model, the index of the part.
    pub part: Option<u32>,
    /// Its index in the part's mesh. A quad has two.
    pub triangle: u32,
    /// In the world.
    pub point: DVec3,
    /// A unit vector, on the side that is seen.
    pub normal: DVec3,
}

impl Hit {
    /// The `triangle` of a hit on the cap of a cut-away, which is no face of the mesh.
    pub const NO_TRIANGLE: u32 = u32::MAX;
}

/// How a pixel got its colour.
#[derive(Clone, Debug)]
pub struct Probe {
    /// As `0xRRGGBB`, before any overlay.
    pub color: u32,
    /// The ray S, in camera space.
    pub ray: DVec3,
    /// From the front. All but the last are blended.
    pub faces: Vec<ProbedFace>,
}

/// One face's part in a [`Probe`].
#[derive(Clone, Debug)]
pub struct ProbedFace {
    /// Which face it is, and where.
    pub hit: Hit,
    /// "tiles", "columns" or "rows".
    pub path: &'static str,
    /// P, M and N in the world, and in camera space.
    pub world: [DVec3; 3],
    /// The same in camera space.
    pub camera: [DVec3; 3],
    /// A, B and C, in camera space.
    pub vectors: PlaneVectors<f64>,
    /// The u and v of P + u·M + v·N.
    pub weights: DVec2,
    /// Along the view axis.
    pub depth: f64,
    /// None if it has no texture.
    pub texture: Option<ProbedTexture>,
    /// What the face would show with a white texel, in sRGB as `0xAARRGGBB`. In simple shading the texel multiplies it.
    pub light: u32,
    /// None in simple shading.
    pub material: Option<ProbedMaterial>,
    /// The share of the sun that is blocked, if shadows could make a difference here.
    pub shadow: Option<f32>,
    /// The share of the fog's colour.
    pub fog: f32,
}

/// How a texture was sampled at a pixel.
#[derive(Clone, Debug)]
pub struct ProbedTexture {
    /// One is the whole width or height of the texture.
    pub coordinates: DVec2,
    /// The mip level, from 0.
    pub level: u32,
    /// In texels.
    pub level_size: UVec2,
    /// The nearest, in that level.
    pub texel: UVec2,
    /// After filtering, as `0xAARRGGBB`.
    pub color: u32,
}

impl Renderer {
    /// The nearest face at a pixel, blended or not, or the cap of a solid that is cut away there.
    pub fn pick(
        &mut self,
        render_scene: &RenderScene,
        seen: (&View, &Visible),
        settings: &RenderSettings,
        pixel: UVec2,
    ) -> Option<Hit> {
        if pixel.cmpge(seen.0.size()).any() {
            return None;
        }
        if let Some(cap) = settings.cut_height.and_then(|height| self.pick_cap(render_scene, seen, height, pixel)) {
            return Some(cap);
        }
        let level = self.simd.level;
        let mut tile = Tile::new(Job::plain(render_scene, seen, settings), &mut self.prepare(seen.0, settings, 1).0[0]);
        dispatch!(level, s => tile.walk_at(s, pixel));
        let nearest = *dispatch!(level, s => tile.faces_at(s, pixel % TILE)).first()?;
        Some(tile.hit(nearest, pixel % TILE))
    }

    /// None outside the picture.
    pub fn probe(
        &mut self,
        render_scene: &RenderScene,
        seen: (&View, &Visible),
        settings: &RenderSettings,
        pixel: UVec2,
    ) -> Option<Probe> {
        let (view, level, (origin, within)) = (seen.0, self.simd.level, (pixel / TILE * TILE, pixel % TILE));
        if pixel.cmpge(view.size()).any() {
            return None;
        }
        let ((scratches, rays), sunlight) =
            (self.prepare(view, settings, 1), Sunlight::new(render_scene, view, settings));
        let punctual_lighting = crate::tile::PunctualLighting::new(render_scene, view, settings);
        let job = Job {
            sunlight: sunlight.as_ref(),
            punctual_lighting: punctual_lighting.as_ref(),
            rays,
            ..Job::plain(render_scene, seen, settings)
        };
        let (mut tile, size) =
            (Tile::for_probing(job, &mut scratches[0]), (view.size() - origin).min(UVec2::splat(TILE)));
        let mut pixels = vec![0; size.element_product() as usize];
        let mut rows: Vec<_> = pixels.chunks_mut(size.x as usize).collect();
        dispatch!(level, s => tile.walk(s, origin));
        dispatch!(level, s => tile.paint(s, &mut rows));
        let faces = dispatch!(level, s => tile.faces_at(s, within));
        Some(Probe {
            color: rows[within.y as usize][within.x as usize],
            ray: view.camera_ray(pixel.as_dvec2() + 0.5),
            faces: faces.into_iter().map(|face| dispatch!(level, s => tile.probe(s, face, within))).collect(),
        })
    }
}
