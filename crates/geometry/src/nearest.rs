use glam::DVec3;

/// The point that is nearest to `to`, if there are any.
pub fn nearest(points: impl IntoIterator<Item = DVec3>, to: DVec3) -> Option<DVec3> {
    points.into_iter().min_by(|a, b| a.distance_squared(to).total_cmp(&b.distance_squared(to)))
}

/// In no particular order.
pub fn keep_nearest<T>(items: &mut Vec<T>, most: usize, distance: impl Fn(&T) -> f64) {
    if items.len() > most {
        items.select_nth_unstable_by(most, |a, b| distance(a).total_cmp(&distance(b)));
        items.truncate(most);
    }
}
