//! The components that organise a level for those who edit it. None of them shows in play or in a picture.

use bevy_ecs::component::Component;
use bevy_reflect::Reflect;
use glam::DVec3;

use crate::{Transform, Unit};

/// A click picks it in place of what it holds. Cutters carve as if its children stood in its place.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[component(summary_tick)]
#[require(Transform)]
pub struct Group {}

/// A click never picks it, and new things can go into it. Cutters carve as if its children stood in its place.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[component(summary_tick)]
#[require(Transform)]
pub struct Layer {}

/// A label in the editor's views.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[require(Transform)]
pub struct Note {
    /// What it says.
    pub text: String,
}

/// A distance from the entity's origin that stays in the editor's views.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[require(Transform)]
pub struct Measurement {
    /// The other end, in the entity's space.
    #[reflect(@Unit::Metres)]
    pub to: DVec3,
}

impl Default for Measurement {
    fn default() -> Self {
        Self { to: DVec3::X }
    }
}
