//! softbox with a tool of your own: drag on the ground to set a row of posts.
//!
//!     cargo run --release --example own_tool

use anyhow::Result;
use egui::{Color32, Key, Modifiers, Ui};
use glam::DVec3;
use softbox::{
    editor::{
        ActionSpec, Activity, Context, Extensions, Ground, MenuPlace, Overlay, Phase, PointerEvent, Shortcut, Tool,
        number_field,
    },
    scene::{Registry, Solid, Transform},
};

const MAX_POSTS: u32 = 200;

struct PostTool {
    /// In metres.
    height: f64,
    /// The drag that is under way.
    row: Option<Row>,
}

#[derive(Clone, Copy)]
struct Row {
    /// The plane that the drag began on.
    ground: Ground,
    start: DVec3,
    end: DVec3,
}

impl Default for PostTool {
    fn default() -> Self {
        Self { height: 1.5, row: None }
    }
}

/// The point of the ground's grid that is under the pointer, in the world.
fn point_on(ground: &Ground, context: &Context, event: PointerEvent) -> Option<DVec3> {
    let point = ground.snapped(context.active_pane(), event.position, context.step_for(event))?;
    Some(ground.to_world.transform_point3(point))
}

impl PostTool {
    /// Shows a post in each cell of the row, in place of the last preview.
    fn preview(&self, context: &mut Context, row: Row) -> Result<()> {
        let gaps = ((row.start.distance(row.end) / context.grid_cell()).round() as u32).min(MAX_POSTS - 1);
        let post = Solid { size: DVec3::new(0.2, self.height, 0.2), ..Solid::default() };
        context.session.try_out(|session| {
            session.transact("Set posts", |edit| {
                let mut posts = Vec::new();
                for index in 0..=gaps {
                    let translate = row.start + (row.end - row.start) * f64::from(index) / f64::from(gaps.max(1));
                    posts.push(edit.add("Post", &Transform { translate, ..Transform::default() }, &post)?);
                }
                edit.select(posts);
                Ok(())
            })
        })
    }
}

impl Tool for PostTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        match (event.phase, &mut self.row) {
            (Phase::Press, _) => {
                let ground = context.ground_at(event.position);
                self.row = point_on(&ground, context, event).map(|start| Row { ground, start, end: start });
            }
            (Phase::Move, Some(row)) => row.end = point_on(&row.ground, context, event).unwrap_or(row.end),
            (Phase::Release, Some(_)) => {
                self.row = None;
                context.session.keep_preview();
            }
            _ => {}
        }
        match self.row {
            Some(row) => self.preview(context, row),
            None => Ok(()),
        }
    }

    fn hint(&self, _context: &Context) -> String {
        "Drag to set a row of posts    Escape stops".into()
    }

    fn activity(&self) -> Activity {
        Activity::working_on(&self.row)
    }

    fn cancel(&mut self, _context: &mut Context) {
        self.row = None;
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        if let Some(row) = self.row {
            context.pane(overlay.pane).paint_length(overlay.painter, [row.start, row.end], Color32::YELLOW);
        } else if let Some(event) = overlay.pointer {
            context.paint_cursor(overlay.painter, event);
        }
    }

    fn options(&mut self, _context: &mut Context, ui: &mut Ui) {
        ui.add(number_field(&mut self.height, 0.02).range(0.1..=10.0).prefix("height ").suffix(" m"));
    }
}

/// The built-in tools, and this one.
pub fn extensions() -> Extensions {
    let mut extensions = Extensions::default();
    extensions.add_tool::<PostTool>(
        ActionSpec::for_tool("posts", "Set a row of posts")
            .in_menu(MenuPlace::last_in("Build"))
            .in_toolbar("Posts")
            .with_shortcut(Shortcut::new(Key::P, Modifiers::SHIFT)),
    );
    extensions
}

fn main() -> std::process::ExitCode {
    softbox::cli::main_with_editor(Registry::default(), extensions())
}
