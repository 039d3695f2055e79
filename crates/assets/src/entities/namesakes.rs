//! Chooses among the nodes of a tree that share a name.

use std::hash::Hash;

use foldhash::HashMap;

/// The nodes that have one name. The nearest is the one whose branch joins the asker's lowest, and then the first.
pub struct Namesakes<N> {
    first: Option<N>,
    /// For each node that is one of them, or has one under it.
    branches: HashMap<N, Branch<N>>,
}

/// The namesakes at and under one node.
#[derive(Clone, Copy)]
pub struct Branch<N> {
    /// The first in the branch, which may be its top.
    pub first: N,
    /// The first that is not its top.
    pub first_below: Option<N>,
}

impl<N: Copy + Eq + Hash> Namesakes<N> {
    /// `nodes` are in file order.
    pub fn new(nodes: &[N], parent: impl Fn(N) -> Option<N>) -> Self {
        let mut namesakes = Self { first: nodes.first().copied(), branches: HashMap::default() };
        if nodes.len() < 2 {
            return namesakes;
        }
        for &node in nodes {
            let own = Branch { first: node, first_below: None };
            namesakes.branches.entry(node).or_insert(own);
            for above in std::iter::successors(parent(node), |&above| parent(above)) {
                let branch = namesakes.branches.entry(above).or_insert(own);
                if branch.first_below.is_some() {
                    break;
                }
                branch.first_below = Some(node);
            }
        }
        namesakes
    }

    /// `line` is the node that asks, then its parent, and so on up.
    pub fn nearest(&self, mut line: impl Iterator<Item = N>) -> Option<Branch<N>> {
        let anywhere = Branch { first: self.first?, first_below: None };
        if self.branches.is_empty() {
            return Some(anywhere);
        }
        Some(line.find_map(|above| self.branches.get(&above).copied()).unwrap_or(anywhere))
    }
}
