//! Stamps copies of something on the grid's plane, one at a time or in a row.

use std::path::Path;

use anyhow::{Result, ensure};
use glam::{DAffine3, DVec3};
use softbox_document::snap;
use softbox_scene::{AssetKind, Transform};

use super::{
    Editor, Mode,
    mode::{Phase, PointerEvent, ToolState},
};

const LONGEST_ROW: f64 = 500.0;

pub struct Stamp {
    name: String,
    /// As the clipboard would hold it.
    text: String,
    /// The point of the original that goes under the pointer.
    anchor: DVec3,
    degrees: f64,
    /// Where the copies that are being tried are.
    tried: Vec<DAffine3>,
}

impl Stamp {
    pub fn forget_preview(&mut self) {
        self.tried.clear();
    }
}

pub struct Row {
    first: DVec3,
    /// Of one copy, as it is turned.
    size: DVec3,
}

impl Editor {
    pub(crate) fn stamp_selection(&mut self) -> Result<()> {
        ensure!(!self.session.selection().is_empty(), "select what to stamp, or click a model in Assets");
        let (pivot, cell) =
            (self.session.world_matrix(self.session.topmost().first().copied()).translation, self.workspace.tools.cell);
        let anchor = pivot.map(|along| snap(along, cell)).with_y(self.views.grid_height);
        self.take_stamp(self.session.subject(), self.session.copy(), anchor);
        Ok(())
    }

    pub(crate) fn stamp_file(&mut self, file: &Path) {
        let path = self.session.document.source.folder.path_to(file);
        let [name, quoted] = [path.stem(), path.as_str()].map(toml_edit::Value::from);
        self.take_stamp(
            path.stem().into(),
            format!("[[entity]]\nname = {name}\nmodel = {{ path = {quoted} }}\n"),
            DVec3::ZERO,
        );
        self.session.document.load_now((AssetKind::Model, path), &self.background.loader);
        self.watch_files();
    }

    fn take_stamp(&mut self, name: String, text: String, anchor: DVec3) {
        self.set_mode(Some(Mode::Stamp));
        self.views.stamp = Some(Stamp { name, text, anchor, degrees: 0.0, tried: Vec::new() });
    }

    pub(crate) fn turn_stamp(&mut self) {
        self.views.stamp.iter_mut().for_each(|stamp| stamp.degrees = (stamp.degrees + 90.0) % 360.0);
    }

    pub(super) fn stamp(&mut self, pointer_event: PointerEvent) -> Result<()> {
        let (ground, step) = (self.grid_ground(), self.step_for(pointer_event));
        let point = ground
            .snapped(self.views.active(), pointer_event.position, step)
            .map(|point| ground.to_world.transform_point3(point));
        let (Some(stamp), Some(point)) = (&mut self.views.stamp, point) else { return Ok(()) };
        let mut degrees = stamp.degrees;
        let places = match (pointer_event.phase, &self.views.work) {
            (Phase::Press, _) => {
                self.views.work =
                    Some(ToolState::Stamping(Row { first: point, size: self.session.selection_bounds().size() }));
                return Ok(());
            }
            (Phase::Release, Some(_)) => {
                self.views.work = None;
                self.session.keep_preview();
                return Ok(());
            }
            (Phase::Move, Some(ToolState::Stamping(Row { first, size }))) => {
                let axis = (point - first).abs().max_position();
                // A thin piece, such as a wall, turns to run along its row.
                let is_across = axis != 1
                    && size[axis] * 2.0 < size[2 - axis]
                    && (point - first)[axis].abs() >= size[2 - axis] / 2.0;
                degrees = (degrees + if is_across { 90.0 } else { 0.0 }) % 360.0;
                let (pitch, length) =
                    (snap(size[if is_across { 2 - axis } else { axis }], step).max(step), (point - first)[axis]);
                let count = (length.abs() / pitch).round().min(LONGEST_ROW) as u32;
                (0..=count).map(|index| first + DVec3::AXES[axis] * pitch.copysign(length) * f64::from(index)).collect()
            }
            (Phase::Move, _) => vec![point],
            _ => return Ok(()),
        };
        let moved = |translate| {
            Transform { translate, rotate: DVec3::Y * degrees, ..Transform::default() }.matrix()
                * DAffine3::from_translation(-stamp.anchor)
        };
        let moves: Vec<_> = places.into_iter().map(moved).collect();
        // What has just been stamped is not tried again in the same place.
        if stamp.tried.last() == moves.last() && (moves.len() == stamp.tried.len() || self.views.work.is_none()) {
            return Ok(());
        }
        stamp.tried = moves;
        self.session.try_out(|session| session.add_copies(format!("Stamp {}", stamp.name), &stamp.text, &stamp.tried))
    }
}
