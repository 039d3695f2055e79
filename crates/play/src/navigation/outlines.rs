//! Lines that show guards' routes and cones of sight in a scene that is not being played.

use bevy_ecs::prelude::*;
use glam::{DQuat, DVec3};
use softbox_assets::entities::NameIndex;
use softbox_render::Line;
use softbox_scene::{Chase, Patrol, WorldTransform};

use super::guards::{facing_of, waypoints};

const MAX_GUARDS: usize = 200;
const MAX_POINTS: usize = 200;
const ROUTE: u32 = 0xffb030;
const SIGHT: u32 = 0xff6a50;
const ARC_PIECES: u32 = 32;

/// In metres: so that the floor does not hide a line, and the length of an arrow's barbs.
const LIFT: DVec3 = DVec3::new(0.0, 0.06, 0.0);
const BARB: f64 = 0.3;

/// The guards of a scene, with their routes. It holds until the scene's text changes, wherever they are moved meanwhile.
#[derive(Default)]
pub struct GuardOutlines {
    /// Each guard with its route.
    patrols: Vec<(Entity, Entity)>,
    chasers: Vec<Entity>,
}

impl GuardOutlines {
    /// Finds them.
    pub fn new(world: &mut World) -> Self {
        let chasers = world.query_filtered::<Entity, With<Chase>>().iter(world).take(MAX_GUARDS).collect();
        let mut query = world.query::<(Entity, &Patrol)>();
        let patrols: Vec<_> = query.iter(world).take(MAX_GUARDS).collect();
        if patrols.is_empty() {
            return Self { patrols: Vec::new(), chasers };
        }
        let wanted: foldhash::HashSet<_> = patrols.iter().map(|(_, patrol)| patrol.route.as_str()).collect();
        let names = NameIndex::of_names(world, |name| wanted.contains(name));
        let with_route =
            |&(guard, patrol): &(Entity, &Patrol)| Some((guard, names.nearest(world, guard, &patrol.route)?));
        Self { patrols: patrols.iter().filter_map(with_route).collect(), chasers }
    }

    /// Routes as arrows, and cones as fans on the ground.
    pub fn lines(&self, world: &World) -> Vec<Line> {
        let shown = |entity| {
            world
                .get::<WorldTransform>(entity)
                .filter(|placed| !placed.hidden && !softbox_scene::is_out_of_view(world, entity))
        };
        let mut lines = Vec::new();
        for &(guard, route) in &self.patrols {
            let (Some(placed), Some(patrol)) = (shown(guard), world.get::<Patrol>(guard)) else { continue };
            let points = waypoints(world, guard, placed.matrix.translation, route);
            let mut points: Vec<_> = points.iter().take(MAX_POINTS).map(|waypoint| waypoint.point + LIFT).collect();
            if patrol.circuit && points.len() > 2 {
                points.push(points[0]);
            }
            for leg in points.windows(2) {
                lines.extend(arrow(leg[0], leg[1]).map(|ends| Line::solid(ends, ROUTE)));
            }
        }
        for &guard in &self.chasers {
            let (Some(placed), Some(chase)) = (shown(guard), world.get::<Chase>(guard)) else { continue };
            let feet = placed.matrix.translation + LIFT;
            let rim = |piece: u32| {
                let angle = chase.angle.to_radians() * (f64::from(piece) / f64::from(ARC_PIECES) - 0.5);
                feet + DQuat::from_rotation_y(angle) * facing_of(placed) * chase.range
            };
            lines.extend((0..ARC_PIECES).map(|piece| Line::solid([rim(piece), rim(piece + 1)], SIGHT)));
            if chase.angle < 360.0 {
                lines.extend([0, ARC_PIECES].map(|piece| Line::solid([feet, rim(piece)], SIGHT)));
            }
        }
        lines
    }
}

fn arrow(from: DVec3, to: DVec3) -> [[DVec3; 2]; 3] {
    let tip = from.midpoint(to);
    let back = (from - to).normalize_or_zero() * BARB;
    let aside = back.cross(DVec3::Y) * 0.6;
    [[from, to], [tip, tip + back + aside], [tip, tip + back - aside]]
}
