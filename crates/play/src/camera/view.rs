//! What play is seen from, at any moment between two steps.

use glam::{DAffine3, DMat3, DQuat, DVec2, DVec3};
use softbox_geometry::{Aabb, CameraFrame, Lens};
use softbox_scene::{self as scene, Camera, PlayerView};

use crate::character_controller::{basis_of, upright};

/// In degrees: how the view from the top looks down.
const TOP_PITCH: f64 = -65.0;

/// A field of view, of which a share may be left to the settings. Those are known only to whoever draws.
#[derive(Clone, Copy)]
pub struct Fov {
    degrees: f64,
    share_of_usual: f64,
}

impl Fov {
    pub fn new(degrees: Option<f64>) -> Self {
        Self { degrees: degrees.unwrap_or(0.0), share_of_usual: if degrees.is_some() { 0.0 } else { 1.0 } }
    }
}

/// A camera at one moment.
#[derive(Clone, Copy)]
pub struct Shot {
    pub frame: CameraFrame,
    fov: Fov,
}

impl Shot {
    fn lerp(&self, to: &Self, amount: f64) -> Self {
        let mix = |from: f64, to: f64| from + (to - from) * amount;
        let fov = Fov {
            degrees: mix(self.fov.degrees, to.fov.degrees),
            share_of_usual: mix(self.fov.share_of_usual, to.fov.share_of_usual),
        };
        Self { frame: frame_between(&self.frame, &to.frame, amount), fov }
    }
}

fn frame_between(from: &CameraFrame, to: &CameraFrame, amount: f64) -> CameraFrame {
    if amount == 1.0 {
        return *to;
    }
    let rotation = DQuat::from_mat3(&from.basis()).lerp(DQuat::from_mat3(&to.basis()), amount);
    CameraFrame::of_matrix(&DAffine3::from_rotation_translation(rotation, from.eye.lerp(to.eye, amount)))
}

/// The axes of the player's own camera.
pub fn own_basis(view: PlayerView, look: DVec2) -> DMat3 {
    basis_of(if view == PlayerView::Top { look.with_y(TOP_PITCH) } else { upright(look) })
}

/// Each pair is from before the last step, and after it.
#[derive(Clone)]
pub enum Mount {
    /// The player's own camera, which looks at the pivot from some way off.
    Player {
        view: PlayerView,
        look: DVec2,
        pivots: [DVec3; 2],
        distances: [f64; 2],
        fov: Fov,
    },
    Scene {
        camera: Camera,
        frames: [CameraFrame; 2],
    },
}

/// The way from one camera to the next.
#[derive(Clone, Copy)]
pub struct Transition {
    pub from: Shot,
    /// From 0 to 1: before the last step, and after it.
    pub progress: [f64; 2],
    pub progress_in_a_step: f64,
}

#[derive(Clone)]
pub struct View {
    pub mount: Mount,
    pub transition: Option<Transition>,
}

impl View {
    /// `moment` is a share of the last step. `turned` is the yaw and pitch that the next one will add.
    pub fn shot(&self, moment: f64, turned: DVec2) -> Shot {
        let between = |[before, after]: [f64; 2]| before + (after - before) * moment;
        let shot = match &self.mount {
            Mount::Player { view, look, pivots, distances, fov } => {
                let DMat3 { x_axis: u, y_axis: v, z_axis: n } = own_basis(*view, look + turned);
                let eye = pivots[0].lerp(pivots[1], moment) + n * between(*distances);
                Shot { frame: CameraFrame { eye, u, v, n }, fov: *fov }
            }
            Mount::Scene { camera, frames } => {
                Shot { frame: frame_between(&frames[0], &frames[1], moment), fov: Fov::new(Some(camera.fov)) }
            }
        };
        let Some(transition) = &self.transition else { return shot };
        let progress = between(transition.progress);
        transition.from.lerp(&shot, progress * progress * (3.0 - 2.0 * progress))
    }

    pub fn lens(&self, shot: &Shot, usual_fov: f64, scene: &Aabb) -> Lens {
        let fov = shot.fov.degrees + shot.fov.share_of_usual * usual_fov;
        match &self.mount {
            Mount::Player { .. } => scene::default_lens(fov, scene),
            Mount::Scene { camera, .. } => {
                Camera { fov, ..camera.clone() }.optics(&DAffine3::from_translation(shot.frame.eye), scene).1
            }
        }
    }
}
