//! Turns a line drawn on the ground into convex pieces of floor and wall.

use glam::DVec2;

use crate::{TOLERANCE, carving::triangulate};

fn turn(a: DVec2, b: DVec2, c: DVec2) -> f64 {
    (b - a).normalize_or_zero().perp_dot((c - b).normalize_or_zero())
}

/// Without repeats, or corners that go straight on. A closed one runs counter-clockwise.
/// None if it crosses, touches or doubles back on itself.
fn tidied(line: &[DVec2], is_closed: bool) -> Option<Vec<DVec2>> {
    let mut line = line.to_vec();
    line.dedup_by(|a, b| a.distance(*b) <= TOLERANCE);
    let around = |line: &[DVec2], i: usize| [line.len() - 1, 0, 1].map(|step| line[(i + step) % line.len()]);
    let is_corner = |line: &[DVec2], i: usize| is_closed || (i > 0 && i + 1 < line.len());
    while let Some(straight) = (0..line.len())
        .find(|&i| matches!(around(&line, i), [a, b, c] if is_corner(&line, i) && turn(a, b, c).abs() < 1e-9))
    {
        let [a, b, c] = around(&line, straight);
        ((b - a).dot(c - b) > 0.0).then(|| line.remove(straight))?;
    }
    let count = line.len().checked_sub(usize::from(!is_closed)).filter(|&count| count > 2 * usize::from(is_closed))?;
    let edge = |i: usize| [line[i], line[(i + 1) % line.len()]];
    let straddles = |[a, b]: [DVec2; 2], [c, d]: [DVec2; 2]| (b - a).perp_dot(c - a) * (b - a).perp_dot(d - a) <= 0.0;
    let are_near = |[a, b]: [DVec2; 2], [c, d]: [DVec2; 2]| (a.min(b).cmple(c.max(d)) & c.min(d).cmple(a.max(b))).all();
    let apart =
        (0..count).flat_map(|i| (i + 2..count).map(move |j| (i, j))).filter(|&(i, j)| !is_closed || j - i + 1 < count);
    let crosses =
        apart.map(|(i, j)| (edge(i), edge(j))).any(|(a, b)| are_near(a, b) && straddles(a, b) && straddles(b, a));
    if is_closed && (0..count).map(edge).map(|[a, b]| (a - line[0]).perp_dot(b - line[0])).sum::<f64>() < 0.0 {
        line.reverse();
    }
    (!crosses).then_some(line)
}

/// Convex pieces that fill a closed outline. One with only square corners is cut into rectangles.
pub fn floor_pieces(outline: &[DVec2]) -> Option<Vec<Vec<DVec2>>> {
    let outline = tidied(outline, true)?;
    let edges: Vec<_> = outline.iter().copied().zip(outline.iter().copied().cycle().skip(1)).collect();
    if edges.iter().all(|(from, to)| from.x == to.x || from.y == to.y) {
        return Some(rectangles(&edges));
    }
    let mut pieces: Vec<Vec<usize>> = triangulate(&outline).into_iter().map(Vec::from).collect();
    let joined = |one: &[usize], other: &[usize]| {
        let next = |piece: &[usize], i: usize| piece[(i + 1) % piece.len()];
        let mut pairs = (0..one.len()).flat_map(|i| (0..other.len()).map(move |j| (i, j)));
        let (i, j) = pairs.find(|&(i, j)| one[i] == next(other, j) && other[j] == next(one, i))?;
        let rest = |piece: &[usize], after: usize| {
            piece.iter().copied().cycle().skip(after + 1).take(piece.len() - 1).collect::<Vec<_>>()
        };
        let both = [rest(one, i), rest(other, j)].concat();
        let corner = |k: usize| outline[both[k % both.len()]];
        (0..both.len()).all(|k| turn(corner(k), corner(k + 1), corner(k + 2)) > -1e-9).then_some(both)
    };
    let mut done = Vec::new();
    while let Some(mut piece) = pieces.pop() {
        while let Some((index, both)) =
            pieces.iter().enumerate().find_map(|(index, other)| Some((index, joined(&piece, other)?)))
        {
            pieces.swap_remove(index);
            piece = both;
        }
        done.push(piece.into_iter().map(|corner| outline[corner]).collect());
    }
    Some(done)
}

/// Sweeps along x. A strip that is as wide as the one before it makes that longer.
fn rectangles(edges: &[(DVec2, DVec2)]) -> Vec<Vec<DVec2>> {
    let mut stops: Vec<_> = edges.iter().map(|(from, _)| from.x).collect();
    stops.sort_by(f64::total_cmp);
    stops.dedup();
    let mut found: Vec<[DVec2; 2]> = Vec::new();
    for (left, right) in stops.iter().copied().zip(stops.iter().copied().skip(1)) {
        let across = edges.iter().filter(|(from, to)| from.x.min(to.x) <= left && from.x.max(to.x) >= right);
        let mut sides: Vec<_> = across.map(|(from, _)| from.y).collect();
        sides.sort_by(f64::total_cmp);
        for &[low, high] in sides.as_chunks().0 {
            match found.iter_mut().find(|[min, max]| min.y == low && *max == DVec2::new(left, high)) {
                Some([_, max]) => max.x = right,
                None => found.push([DVec2::new(left, low), DVec2::new(right, high)]),
            }
        }
    }
    found.into_iter().map(|[min, max]| vec![min, min.with_x(max.x), max, max.with_x(min.x)]).collect()
}

/// The outline of a wall along each edge, on the inside of a closed line. Its first two corners are the edge's.
/// Walls butt at square corners, so that they stay rectangles, and are mitred at the others.
pub fn wall_outlines(line: &[DVec2], is_closed: bool, thickness: f64) -> Option<Vec<[DVec2; 4]>> {
    let line = tidied(line, is_closed)?;
    let count = line.len() - usize::from(!is_closed);
    let way = |edge: usize| (line[(edge + 1) % line.len()] - line[edge]).normalize() * thickness;
    // At a corner: the outer and inner ends of the wall that arrives, and of the one that leaves.
    let joint = |corner: usize| {
        let (at, is_end) = (line[corner], !is_closed && (corner == 0 || corner == count));
        let [before, after] =
            if is_end { [corner.min(count - 1); 2] } else { [(corner + count - 1) % count, corner] }.map(way);
        let (cos, inward) = (before.dot(after) / (thickness * thickness), before.perp() + after.perp());
        match (cos.abs() < 1e-9, before.perp_dot(after) > 0.0) {
            (true, true) => [[at, at + before.perp()], [at + after, at + inward]],
            (true, false) => [[at + before, at + inward], [at, at + after.perp()]],
            _ => [[at, at + inward / (1.0 + cos)]; 2],
        }
    };
    let wall = |edge: usize| {
        let ([start, inner_start], [end, inner_end]) = (joint(edge)[1], joint((edge + 1) % line.len())[0]);
        ((end - start).dot(way(edge)) > 0.0 && (inner_end - inner_start).dot(way(edge)) >= 0.0).then_some([
            start,
            end,
            inner_end,
            inner_start,
        ])
    };
    (0..count).map(wall).collect()
}
