//! Turns a corridor of polygons into the corners of a path.

use glam::{DVec2, DVec3, Vec3Swizzles};

use crate::{NavMesh, Obstacles, Place, search::Crossing, tile::Side};

/// From the start to the goal, with both.
pub fn corners(
    mesh: &mut NavMesh,
    obstacles: &Obstacles,
    corridor: &[Crossing],
    start: Place,
    goal: Place,
) -> Vec<DVec3> {
    mesh.work += corridor.len() as u64 / 2;
    let mut taut = vec![start];
    for (index, point) in funnel(corridor, start.point.xz(), goal.point.xz()) {
        let polygon = corridor[index].polygon;
        taut.push(Place { polygon, point: mesh.polygon(obstacles, polygon).point_at(point) });
    }
    taut.push(goal);

    // A corridor also bends at the corners of polygons in the open, and those bends can be cut.
    let mut kept = vec![start];
    for pair in taut[1..].windows(2) {
        if !mesh.is_straight(obstacles, kept[kept.len() - 1], pair[1].point) {
            kept.push(pair[0]);
        }
    }
    kept.push(goal);

    let mut corners = vec![start.point];
    for bend in kept.windows(3) {
        corners.push(widened(mesh, obstacles, bend[0].point, bend[1], bend[2].point));
    }
    corners.push(goal.point);
    corners
}

/// Moves a corner away from what it goes round, if there is room, so that a walker does not rub against that.
fn widened(mesh: &mut NavMesh, obstacles: &Obstacles, before: DVec3, corner: Place, after: DVec3) -> DVec3 {
    let point = corner.point.xz();
    let away = |other: DVec3| (point - other.xz()).normalize_or_zero();
    let outward = (away(before) + away(after)).normalize_or_zero() * mesh.agent.cell();
    // Half of the room is left on the other side.
    for room in [2.0, 1.0] {
        if let Some(far) = mesh.walk(obstacles, corner, point + outward * room) {
            return corner.point.midpoint(far.point);
        }
    }
    corner.point
}

/// The bends of the shortest line through the portals, each with the index of its portal.
fn funnel(corridor: &[Crossing], start: DVec2, goal: DVec2) -> Vec<(usize, DVec2)> {
    // The second end is anticlockwise from the first, seen from before the portal.
    let ends_of = |index: usize| match corridor.get(index).map(|crossing| crossing.portal) {
        Some(portal) if matches!(portal.side, Side::MaxX | Side::MinZ) => [portal.min, portal.max],
        Some(portal) => [portal.max, portal.min],
        None => [goal; 2],
    };
    let mut bends = Vec::new();
    let mut apex = start;
    // Each arm of the funnel ends at a point of the portal with that index.
    let mut arms = [(0, start); 2];
    let mut index = 0;
    while index <= corridor.len() {
        for (own, inward) in [(0, 1.0), (1, -1.0)] {
            let end = ends_of(index)[own];
            let turn_from = |arm: DVec2| (arm - apex).perp_dot(end - apex) * inward;
            if turn_from(arms[own].1) < 0.0 {
                continue;
            }
            let (other_index, other) = arms[1 - own];
            if turn_from(other) <= 0.0 {
                arms[own] = (index, end);
                continue;
            }
            // The arms have crossed, so the line bends round the other one's end.
            apex = other;
            arms = [(other_index, other); 2];
            index = other_index;
            if other_index < corridor.len() {
                bends.push((other_index, other));
            }
            break;
        }
        index += 1;
    }
    bends
}
