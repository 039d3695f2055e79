//! Finds which of many boxes overlap another.

use crate::Aabb;

/// A bounding volume hierarchy (BVH) that is built once and then only searched.
///
/// ```
/// use glam::DVec3;
/// use softbox_geometry::{Aabb, BoxTree};
///
/// let cube_at = |x: f64| Aabb::from_centre(DVec3::X * x, DVec3::ONE);
/// let tree = BoxTree::new([(cube_at(0.0), "near"), (cube_at(9.0), "far")]);
/// assert_eq!(tree.overlapping(&cube_at(1.0), 0.0), ["near"]);
/// ```
pub struct BoxTree<T> {
    /// The middle node of a run is the root of that run, and the runs on its two sides are its children.
    nodes: Vec<Node<T>>,
}

struct Node<T> {
    item: T,
    bounds: Aabb,
    /// Around this node and all that are under it.
    subtree_bounds: Aabb,
}

impl<T: Copy> BoxTree<T> {
    /// A tree of items, each with its box.
    pub fn new(items: impl IntoIterator<Item = (Aabb, T)>) -> Self {
        let mut nodes: Vec<_> =
            items.into_iter().map(|(bounds, item)| Node { item, bounds, subtree_bounds: bounds }).collect();
        arrange(&mut nodes);
        Self { nodes }
    }

    /// The items whose boxes overlap `bounds` by at least `depth`, in no particular order.
    pub fn overlapping(&self, bounds: &Aabb, depth: f64) -> Vec<T> {
        let mut found = Vec::new();
        search(&self.nodes, bounds, depth, &mut found);
        found
    }
}

fn arrange<T>(nodes: &mut [Node<T>]) {
    if nodes.len() < 2 {
        return;
    }
    let axis = Aabb::around(nodes.iter().map(|node| node.bounds.centre())).size().max_position();
    let subtree_bounds = nodes.iter().map(|node| node.bounds).collect();
    let (low, root, high) = nodes
        .select_nth_unstable_by(nodes.len() / 2, |a, b| a.bounds.centre()[axis].total_cmp(&b.bounds.centre()[axis]));
    root.subtree_bounds = subtree_bounds;
    arrange(low);
    arrange(high);
}

fn search<T: Copy>(nodes: &[Node<T>], bounds: &Aabb, depth: f64, found: &mut Vec<T>) {
    let middle = nodes.len() / 2;
    let Some(root) = nodes.get(middle) else { return };
    if !root.subtree_bounds.overlaps(bounds, depth) {
        return;
    }
    if root.bounds.overlaps(bounds, depth) {
        found.push(root.item);
    }
    search(&nodes[..middle], bounds, depth, found);
    search(&nodes[middle + 1..], bounds, depth, found);
}
