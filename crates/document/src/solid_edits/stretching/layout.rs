//! The selection as it lies along a pull, and what its pieces look like: walls, the structure round them, or loose things.

use foldhash::HashSet;
use glam::{DAffine3, DMat3, DVec3};
use softbox_geometry::{Aabb, BoxTree};
use softbox_scene::Solids;

use crate::{Key, PlacedSolid, SAME_PLACE, Session};

/// In metres. Something that is longer along the pull is never carried for being near.
const MAX_LOOSE_LENGTH: f64 = 4.0;

/// In metres. A fixture, such as a lamp that is built of brushes, has no part larger than this.
const MAX_FIXTURE_PART: f64 = 1.5;

/// Fewer small solids than this are more likely to fill a gap in a wall.
const MIN_FIXTURE_PARTS: usize = 4;

/// A solid, a cutter, or a prop such as a light or a model.
pub(super) struct Piece {
    pub key: Key,
    /// In the layout's frame.
    pub bounds: Aabb,
    /// None for a prop, and for a part of a fixture.
    pub placed: Option<PlacedSolid>,
}

impl Piece {
    pub fn low(&self) -> f64 {
        self.bounds.min.x
    }

    pub fn high(&self) -> f64 {
        self.bounds.max.x
    }

    pub fn length(&self) -> f64 {
        self.high() - self.low()
    }

    pub fn middle(&self) -> f64 {
        self.bounds.centre().x
    }

    pub fn has_end_at(&self, level: f64) -> bool {
        (self.low() - level).abs() < SAME_PLACE || (self.high() - level).abs() < SAME_PLACE
    }

    /// Its solid, unless it is a cutter or a prop.
    pub fn matter(&self) -> Option<&PlacedSolid> {
        self.placed.as_ref().filter(|placed| !placed.solid.cut)
    }

    pub fn cutter(&self) -> Option<&PlacedSolid> {
        self.placed.as_ref().filter(|placed| placed.solid.cut)
    }

    /// Whether it reaches from one side of another to the other, along an axis of the layout.
    pub fn spans(&self, other: &Self, axis: usize) -> bool {
        self.bounds.min[axis] < other.bounds.min[axis] + SAME_PLACE
            && self.bounds.max[axis] > other.bounds.max[axis] - SAME_PLACE
    }

    /// Whether it is in line with another along the pull, and not merely beside it.
    pub fn is_in_line_with(&self, other: &Self) -> bool {
        let shared = self.bounds.max.min(other.bounds.max) - self.bounds.min.max(other.bounds.min);
        let least = if self.placed.is_some() { SAME_PLACE } else { -SAME_PLACE };
        shared.y.min(shared.z) > least
    }

    fn is_compact(&self) -> bool {
        self.bounds.size().max_element() < self.bounds.size().min_element() * 2.0
    }
}

/// Its frame has x along the pull.
pub(super) struct Layout {
    /// Along the pull or against it, in the world. If the pull is vertical, it is up.
    pub way: DVec3,
    pub pieces: Vec<Piece>,
    /// Of all the pieces along the pull.
    pub length: f64,
    tree: BoxTree<usize>,
}

impl Layout {
    /// The selection, for a pull along `normal` on `seed`.
    pub fn new(session: &Session, seed: &PlacedSolid, normal: DVec3) -> Self {
        let mut solids = session.selected_solids();
        if solids.iter().all(|placed| placed.key != seed.key) {
            solids.push(seed.clone());
        }
        Self::of(session, solids, session.keys_with_descendants(), seed, normal)
    }

    /// All that [`Self::new`] leaves out, in the same frame.
    pub fn of_unselected(session: &Session, seed: &PlacedSolid, normal: DVec3) -> Self {
        let selected: HashSet<Key> = session.keys_with_descendants().into_iter().chain([seed.key]).collect();
        let keys: Vec<_> =
            session.document.entities().map(|(key, _)| key).filter(|key| !selected.contains(key)).collect();
        Self::of(session, session.placed_solids(keys.clone()), keys, seed, normal)
    }

    fn of(session: &Session, solids: Vec<PlacedSolid>, keys: Vec<Key>, seed: &PlacedSolid, normal: DVec3) -> Self {
        let way = if normal.y < -0.999 { -normal } else { normal };
        let guide = if way.y > 0.999 { seed.world.matrix3.x_axis } else { DVec3::Y };
        let across = guide.reject_from_normalized(way).try_normalize().unwrap_or(way.any_orthonormal_vector());
        let to_frame = DAffine3::from_mat3(DMat3::from_cols(way, across, way.cross(across)).transpose());

        let mut pieces = Vec::new();
        for placed in solids {
            let bounds = Aabb::around(placed.corners.iter().map(|&corner| to_frame.transform_point3(corner)));
            pieces.push(Piece { key: placed.key, bounds, placed: Some(placed) });
        }
        for key in props_among(session, keys) {
            pieces.push(Piece { key, bounds: session.document.bounds_of(&[key]).transformed(&to_frame), placed: None });
        }
        let length = pieces.iter().map(|piece| piece.bounds).collect::<Aabb>().size().x;
        let tree = BoxTree::new(pieces.iter().enumerate().map(|(index, piece)| (piece.bounds, index)));
        let mut layout = Self { way, pieces, length, tree };
        layout.make_props_of_fixtures(seed.key);
        layout
    }

    /// Each part of a fixture becomes a prop with the box of the whole, so that they all move or stay together.
    fn make_props_of_fixtures(&mut self, seed: Key) {
        let is_small =
            |piece: &Piece| piece.matter().is_some() && piece.bounds.size().max_element() <= MAX_FIXTURE_PART;
        let mut is_waiting: Vec<_> = self.pieces.iter().map(is_small).collect();
        for first in 0..self.pieces.len() {
            let mut parts = Vec::new();
            let mut pending = vec![first];
            while let Some(index) = pending.pop() {
                if std::mem::take(&mut is_waiting[index]) {
                    parts.push(index);
                    pending.extend(self.touching(index));
                }
            }
            let bounds: Aabb = parts.iter().map(|&index| self.pieces[index].bounds).collect();
            let is_short = bounds.size().max_element() <= MAX_LOOSE_LENGTH && bounds.size().x * 2.0 < self.length;
            if parts.len() >= MIN_FIXTURE_PARTS && is_short && parts.iter().all(|&index| self.pieces[index].key != seed)
            {
                for index in parts {
                    self.pieces[index] = Piece { key: self.pieces[index].key, bounds, placed: None };
                }
            }
        }
    }

    pub fn is_vertical(&self) -> bool {
        self.way.y > 0.999
    }

    /// The others whose boxes touch a piece's, once that is `reach` longer at each end.
    pub fn near(&self, index: usize, reach: f64) -> Vec<usize> {
        let Aabb { min, max } = self.pieces[index].bounds;
        let longer = Aabb { min: min - DVec3::X * reach, max: max + DVec3::X * reach };
        let mut found = self.tree.overlapping(&longer, -SAME_PLACE);
        found.retain(|&other| other != index);
        found.sort_unstable();
        found
    }

    pub fn touching(&self, index: usize) -> Vec<usize> {
        self.near(index, 0.0)
    }

    /// Whether it is a solid that lies across the pull like an end wall.
    fn is_thin(&self, index: usize) -> bool {
        let piece = &self.pieces[index];
        let size = piece.bounds.size() + DVec3::new(-SAME_PLACE, 0.0, 0.0);
        // A wall may be as thick as it is high, but then its top is no ceiling.
        let least_width = if self.is_vertical() { size.x * 2.0 } else { size.x };
        piece.matter().is_some() && least_width <= size.y.min(size.z) && size.x * 2.0 <= size.y.max(size.z)
    }

    /// Whether it is a wall, a floor or a ceiling that others run into. Alone, it would be made thicker.
    pub fn is_wall(&self, index: usize) -> bool {
        let wall = &self.pieces[index];
        let runs_into_it = |other: usize| {
            let piece = &self.pieces[other];
            let beyond = (piece.high() - wall.high()).max(wall.low() - piece.low());
            beyond >= wall.length() && !self.is_thin(other) && self.is_structure(other, wall.middle())
        };
        self.is_thin(index) && self.touching(index).into_iter().any(runs_into_it)
    }

    /// Whether it is a solid that would leave a gap if it were carried along by something at `level`.
    pub fn is_structure(&self, index: usize, level: f64) -> bool {
        let piece = &self.pieces[index];
        let Some(placed) = piece.matter() else { return false };
        let far_end = if piece.middle() < level { piece.low() } else { piece.high() };
        let holds_far_end = |other: usize| {
            let other = &self.pieces[other];
            other.matter().is_some() && other.has_end_at(far_end) && !(other.is_compact() && piece.is_compact())
        };
        piece.length() > MAX_LOOSE_LENGTH || placed.is_sheet() || self.touching(index).into_iter().any(holds_far_end)
    }

    /// Whether it is a prop, or a solid that stands free as a crate does, as seen from something at `level`.
    pub fn is_loose(&self, index: usize, level: f64) -> bool {
        let piece = &self.pieces[index];
        piece.cutter().is_none() && piece.length() <= MAX_LOOSE_LENGTH && !self.is_structure(index, level)
    }
}

/// The topmost of these entities that neither are solids nor hold any.
fn props_among(session: &Session, mut keys: Vec<Key>) -> Vec<Key> {
    let document = &session.document;
    let members: HashSet<Key> = keys.iter().copied().collect();
    let mut holders = HashSet::default();
    for (entity, _) in document.world.resource::<Solids>().all() {
        let mut next = document.key(entity);
        while let Some(holder) = next.filter(|&holder| holders.insert(holder)) {
            next = document.parent(holder);
        }
    }
    keys.retain(|&key| {
        let is_topmost =
            document.parent(key).is_none_or(|parent| holders.contains(&parent) || !members.contains(&parent));
        is_topmost && !holders.contains(&key) && session.is_reshapable(key)
    });
    keys
}
