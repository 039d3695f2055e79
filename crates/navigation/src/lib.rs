//! Navigation meshes, paths over them, and steering along those paths. Nothing here knows of the ECS.
//!
//! A [`NavMesh`] is made of square tiles, each built when it is first needed, in the way that Recast does it:
//! `heightfield` rasterises the [`Obstacles`], `floors` finds where an [`Agent`] can stand, and `tile` covers that with
//! rectangles. A tile depends only on the obstacles that reach into it, so no result depends on who builds it or when.
//!
//! A [`Planner`] spreads searches over steps and shares them. A [`Follower`] walks a path through a [`Crowd`].

#![warn(missing_docs)]

mod agent;
mod avoidance;
mod floors;
mod follower;
mod heightfield;
mod mesh;
mod obstacles;
mod path;
mod planner;
mod reach;
mod search;
mod tile;

pub use agent::Agent;
pub use avoidance::{Crowd, Walker};
pub use follower::{Follower, Progress};
pub use mesh::{NavMesh, Place};
pub use obstacles::{Obstacle, Obstacles};
pub use planner::{Planner, find_path};
pub use reach::{Jump, Ride, Survey};
pub use tile::Polygon;
