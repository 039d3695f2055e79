//! The player, and whatever else walks as the player does.

use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;

use crate::{Camera, Limits, OnlyFor, Transform, Unit, WhenSet, Whole};

/// Declares [`Character`] with some fields, and [`Player`] with those and more. A scene file spells both flat.
macro_rules! character_and_player {
    (
        both { $($(#[$($shared_attribute:tt)*])* $shared:ident: $shared_type:ty,)* }
        player { $($own:tt)* }
    ) => {
        /// Walks as the player does. It stands on its origin and faces its −Z, and its geometry is no obstacle.
        #[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
        #[require(Transform)]
        pub struct Character {
            $($(#[$($shared_attribute)*])* pub $shared: $shared_type,)*
        }

        /// Where the player's feet start, facing the entity's −Z.
        #[derive(Component, Clone, Debug, PartialEq, Reflect)]
        #[require(Transform)]
        pub struct Player {
            $($own)*
            $($(#[$($shared_attribute)*])* pub $shared: $shared_type,)*
        }

        impl Player {
            /// How the player walks.
            pub fn character(&self) -> Character {
                Character { $($shared: self.$shared,)* }
            }
        }

        impl Default for Player {
            fn default() -> Self {
                let character = Character { speed: 4.5, ..Character::default() };
                Self { view: PlayerView::First, fov: None, distance: None, $($shared: character.$shared,)* }
            }
        }
    };
}

character_and_player! {
    both {
        /// From the feet to the top of the head.
        #[reflect(@Unit::Metres, @Limits(0.1, 1e4))]
        height: f64,
        /// Half of the body's width.
        #[reflect(@Unit::Metres, @Limits(0.02, 1e3))]
        radius: f64,
        /// In metres a second. The player's sprint is 1.7 times that, and a crouch half.
        #[reflect(@Limits(0.0, 1e4))]
        speed: f64,
        /// How high a jump lifts the feet.
        #[reflect(@Unit::Metres, @Limits(0.0, 1e4))]
        jump: f64,
        /// The highest step that needs no jump.
        #[reflect(@Unit::Metres, @Limits(0.0, 1e3))]
        step: f64,
        /// The steepest ground that can be walked on.
        #[reflect(@Unit::Degrees, @Limits(0.0, 89.0))]
        slope: f64,
        /// In kilograms. It weighs on loose things, and decides how far they knock it back.
        #[reflect(@Limits(1e-3, 1e9))]
        mass: f64,
        /// In metres a second squared. More makes a jump quicker, and no lower.
        #[reflect(@Limits(0.01, 1e4))]
        gravity: f64,
        /// How well it steers in the air: 0 is not at all, and 1 is as on the ground.
        #[reflect(@Limits(0.0, 1.0))]
        air_control: f64,
        /// How many more times it can jump before it lands.
        #[reflect(@Whole, @Limits(0.0, 1e3))]
        air_jumps: f64,
        /// How high a tap of the jump key lifts the feet. Left out, every jump is a whole one.
        #[reflect(@Unit::Metres, @Limits(0.0, 1e4), @WhenSet(0.4_f64))]
        short_hop: Option<f64>,
        /// Seconds for which it can still jump after walking off an edge.
        #[reflect(@Limits(0.0, 10.0))]
        coyote_time: f64,
        /// Seconds for which a jump that is pressed too early waits for the landing.
        #[reflect(@Limits(0.0, 10.0))]
        jump_buffer: f64,
        /// How fast it turns to where it goes, in degrees a second.
        #[reflect(@Limits(0.0, 1e5))]
        turn_speed: f64,
    }
    player {
        /// "first" looks from the eyes, "third" from behind, and "top" from above.
        pub view: PlayerView,
        /// The vertical field of view. Left out, it is that of the settings.
        #[reflect(@Unit::Degrees, @Camera::FOV_LIMITS, @WhenSet(60.0_f64))]
        pub fov: Option<f64>,
        /// From the head to the camera. Left out, it is three times the height from behind, and seven from above.
        #[reflect(@Unit::Metres, @Limits(0.0, 1e5), @WhenSet(5.0_f64), @OnlyFor("view", "Third Top"))]
        pub distance: Option<f64>,
    }
}

/// Where the player's own camera is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum PlayerView {
    /// At the eyes.
    #[default]
    First,
    /// Behind, on a boom that avoids walls.
    Third,
    /// High above.
    Top,
}

impl Default for Character {
    fn default() -> Self {
        Self {
            height: 1.8,
            radius: 0.3,
            speed: 3.0,
            jump: 1.0,
            step: 0.55,
            slope: 50.0,
            mass: 70.0,
            gravity: 9.81,
            air_control: 0.2,
            air_jumps: 0.0,
            short_hop: None,
            coyote_time: 0.1,
            jump_buffer: 0.1,
            turn_speed: 720.0,
        }
    }
}

impl Character {
    /// How an entity walks, if it is a player or a character.
    pub fn of(world: &World, entity: Entity) -> Option<Self> {
        world.get::<Player>(entity).map(Player::character).or_else(|| world.get(entity).copied())
    }
}
