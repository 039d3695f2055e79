//! Stamps copies of something on the grid's plane, one at a time or in a row.

use anyhow::{Result, ensure};
use egui::Ui;
use glam::{DAffine3, DVec3};
use softbox_document::{Landing, snap};
use softbox_scene::Transform;

use crate::{
    action::{Action, MenuPlace},
    context::{ActionSpec, Context, Stamp},
    extensions::Extensions,
    tool::{Tool, hint_with_snapping},
    view::{Activity, Phase, PointerEvent},
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<StampTool>(
        ActionSpec::new("stamp", "Stamp", toggle).in_menu(MenuPlace::new("Build", 3, 0)).in_toolbar("Stamp").with_icon(egui_phosphor::regular::STAMP).with_help("Places copies of the selection: click for one, or drag for a row\nQ: turns the stamp\nCtrl: no snapping"),
    );
    extensions.add_action(
        ActionSpec::infallible("turn_stamp", "Turn the stamp", |context| context.visit(StampTool::turn))
            .in_menu(MenuPlace::new("Build", 3, 1))
            .enabled_when(|context| context.tool_in_hand() == Some(Action::Stamp)),
    );
}

#[derive(Default)]
struct StampTool {
    degrees: f64,
    /// Where the copies that are being previewed are.
    tried: Vec<DAffine3>,
    work: Option<Row>,
}

impl Tool for StampTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        let ground = context.grid_ground();
        let step = context.step_for(event);
        let point = ground
            .snapped(context.active_pane(), event.position, step)
            .map(|point| ground.to_world.transform_point3(point));
        let (Some(stamp), Some(point)) = (&context.shared.stamp, point) else { return Ok(()) };
        let mut degrees = self.degrees;
        let places = match (event.phase, &self.work) {
            (Phase::Press, _) => {
                self.work = Some(Row { first: point, size: context.session.selection_bounds().size() });
                return Ok(());
            }
            (Phase::Release, Some(_)) => {
                self.work = None;
                context.session.keep_preview();
                return Ok(());
            }
            (Phase::Move, Some(Row { first, size })) => {
                let axis = (point - first).abs().max_position();
                // A thin piece, such as a wall, turns to run along its row.
                let is_across = axis != 1
                    && size[axis] * 2.0 < size[2 - axis]
                    && (point - first)[axis].abs() >= size[2 - axis] / 2.0;
                degrees = (degrees + if is_across { 90.0 } else { 0.0 }) % 360.0;
                let pitch = snap(size[if is_across { 2 - axis } else { axis }], step).max(step);
                let length = (point - first)[axis];
                let count = (length.abs() / pitch).round().min(MAX_ROW_LENGTH) as u32;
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
        if self.tried.last() == moves.last() && (moves.len() == self.tried.len() || self.work.is_none()) {
            return Ok(());
        }
        self.tried = moves;
        context.session.try_out(|session| {
            session.add_copies_at(format!("Stamp {}", stamp.name), &stamp.text, &self.tried, Landing::Home)
        })
    }

    fn hint(&self, context: &Context) -> String {
        let turn = context.settings.shortcut_text(Action::TurnStamp);
        hint_with_snapping(&format!("Click to stamp, or drag to lay a row    {turn} turns it"))
    }

    fn activity(&self) -> Activity {
        Activity::working_on(&self.work)
    }

    fn cancel(&mut self, _context: &mut Context) {
        self.work = None;
        self.tried.clear();
    }

    fn put_down(&mut self) {
        self.degrees = 0.0;
    }

    fn options(&mut self, context: &mut Context, ui: &mut Ui) {
        context.action_button(ui, Action::TurnStamp, "Turn");
    }
}

const MAX_ROW_LENGTH: f64 = 500.0;

struct Row {
    first: DVec3,
    /// Of one copy, as it is turned.
    size: DVec3,
}

impl StampTool {
    fn turn(&mut self, _context: &mut Context) -> Result<()> {
        self.degrees = (self.degrees + 90.0) % 360.0;
        Ok(())
    }
}

/// Takes up the tool with the selection as its stamp, or puts it down.
fn toggle(context: &mut Context) -> Result<()> {
    if context.tool_in_hand() == Some(Action::Stamp) {
        context.take_tool(None);
        return Ok(());
    }
    ensure!(context.has_selection(), "select what to stamp, or click a model in Assets");
    let session = &context.session;
    let pivot = session.world_matrix(session.topmost().first().copied()).translation;
    let anchor = pivot.map(|along| snap(along, context.grid_cell())).with_y(context.grid_height());
    let stamp = Stamp { name: session.subject(), text: session.copy(), anchor };
    context.stamp_with(stamp);
    Ok(())
}
