//! Handles on a face's P, M and N, which slide, stretch, shear and turn its texture.

use anyhow::{Context as _, Result};
use egui::{Align2, Color32, Pos2, Stroke, Ui, vec2};
use glam::{DAffine3, DQuat, DVec3};
use softbox_document::{Key, Surface, snap};
use softbox_geometry::Alignment;

use crate::{
    action::{Action, MenuPlace},
    context::{ActionSpec, Context},
    extensions::Extensions,
    theme,
    tool::{Overlay, Tool, hint_with_snapping},
    view::{Activity, Phase, PointerEvent, badge, beside, metres},
};

pub(super) fn register(extensions: &mut Extensions) {
    extensions.add_tool::<AlignTool>(
        ActionSpec::for_tool("align", "Align a texture").in_menu(MenuPlace::new("Build", 2, 1)).in_toolbar("Align"),
    );
    extensions.add_action(
        ActionSpec::infallible("fit_texture", "Fit the texture", |context| {
            context.visit(|tool: &mut AlignTool, context| tool.realign(context, Realign::Fit))
        })
        .in_menu(MenuPlace::new("Build", 2, 2))
        .enabled_when(|context| context.tool_in_hand() == Some(Action::Align)),
    );
    extensions.add_action(
        ActionSpec::infallible("reset_texture", "Reset the texture", |context| {
            context.visit(|tool: &mut AlignTool, context| tool.realign(context, Realign::Reset))
        })
        .in_menu(MenuPlace::new("Build", 2, 3))
        .enabled_when(|context| context.tool_in_hand() == Some(Action::Align)),
    );
}

#[derive(Default)]
struct AlignTool {
    aligned: Option<Aligned>,
    work: Option<Aligning>,
}

impl Tool for AlignTool {
    fn pointer(&mut self, context: &mut Context, event: PointerEvent) -> Result<()> {
        // Textures want finer steps than walls do.
        let step = if event.ctrl { 1e-3 } else { context.grid_cell() / 8.0 };
        let (Some(work), Some(aligned)) = (&mut self.work, &mut self.aligned) else {
            if event.phase == Phase::Press {
                let held = self
                    .aligned_surface(context)
                    .and_then(|before| Some((alignment_handle_at(context, &before, event.position)?, before)));
                self.work = held.map(|(handle, before)| Aligning {
                    handle,
                    before,
                    start: event.position,
                    amount: String::new(),
                });
                if self.work.is_none() {
                    self.aligned = context
                        .paintable_at(event.position)?
                        .and_then(|(key, face, near)| Some(Aligned { key, face: face?, near }));
                }
            }
            return Ok(());
        };
        if event.phase != Phase::Move {
            self.work = None;
            context.session.keep_preview();
            return Ok(());
        }
        let pane = &context.views.panes[context.views.active];
        let old = work.before.alignment;
        let normal = work.before.plane.normal;
        let [Some(from), Some(to)] = [work.start, event.position].map(|at| pane.ray(at).meet_plane(old.corner, normal))
        else {
            return Ok(());
        };
        let Alignment { across: right, down, .. } = Alignment::upright(normal, glam::DVec2::ONE);
        let by = right * snap(right.dot(to - from), step) + down * snap(down.dot(to - from), step);
        let middle = old.corner + (old.across + old.down) / 2.0;
        let new = match work.handle {
            0 => Alignment { corner: old.corner + by, ..old },
            1 => Alignment { across: old.across + by, ..old },
            2 => Alignment { down: old.down + by, ..old },
            _ => {
                let radians =
                    libm::atan2((from - middle).cross(to - middle).dot(normal), (from - middle).dot(to - middle));
                let degrees = snap(radians.to_degrees(), if event.ctrl { 0.1 } else { context.settings.snap.angle.0 });
                work.amount = format!("{}°", theme::short(degrees, 1));
                let turn = DQuat::from_axis_angle(normal, degrees.to_radians());
                old.transformed(&DAffine3::from_rotation_translation(turn, middle - turn * middle))
            }
        };
        if let Some(edge) = [by, new.across, new.down].get(work.handle) {
            work.amount = metres(edge.length());
        }
        context.session.try_out(|session| session.align_face(aligned.key, aligned.face, Some(new)))?;
        aligned.near = new.corner + (new.across + new.down) / 2.0;
        Ok(())
    }

    fn hint(&self, _context: &Context) -> String {
        hint_with_snapping("Click a face. P slides, M and N stretch and shear, and the ring turns")
    }

    fn activity(&self) -> Activity {
        Activity::working_on(&self.work)
    }

    fn cancel(&mut self, _context: &mut Context) {
        self.work = None;
    }

    fn paint(&mut self, context: &mut Context, overlay: &Overlay) {
        let &Overlay { painter, pane: index, pointer } = overlay;
        let Some(surface) = self.aligned_surface(context) else {
            if let Some(event) = pointer {
                context.paint_pointed_face(painter, event.position);
            }
            return;
        };
        let pane = context.pane(index);
        let points = handles(&surface.alignment);
        pane.paint_loop(painter, &surface.corners, theme::SELECTED);
        for (from, to, color) in
            [(1, 3, Color32::WHITE), (2, 3, Color32::WHITE), (0, 1, theme::AXES[0]), (0, 2, theme::AXES[1])]
        {
            pane.paint_line(painter, [points[from], points[to]], color);
        }
        let pointed = pointer.and_then(|event| alignment_handle_at(context, &surface, event.position));
        let middle = pane.to_window((points[0] + points[3]) / 2.0).unwrap_or_default();
        for (handle, (name, color)) in
            [("P", Color32::WHITE), ("M", theme::AXES[0]), ("N", theme::AXES[1]), ("", theme::AXES[2])]
                .into_iter()
                .enumerate()
        {
            let (Some(at), color) =
                (pane.to_window(points[handle]), if pointed == Some(handle) { theme::HOT } else { color })
            else {
                continue;
            };
            match name {
                "" => drop(painter.circle(at, 7.0, theme::SHADE, Stroke::new(2.5, color))),
                _ => {
                    pane.paint_dot(painter, points[handle], 6.0, color);
                    badge(painter, at + (at - middle).normalized() * vec2(22.0, 22.0), Align2::CENTER_CENTER, name);
                }
            }
        }
        if let (Some(work), Some(event)) = (&self.work, pointer) {
            beside(painter, event.position, &work.amount);
        }
    }

    fn put_down(&mut self) {
        self.aligned = None;
    }

    fn options(&mut self, context: &mut Context, ui: &mut Ui) {
        context.action_button(ui, Action::FitTexture, "Fit");
        context.action_button(ui, Action::ResetTexture, "Reset");
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Realign {
    Fit,
    Reset,
}

/// The face that has the handles. They are on the repeat that holds `near`.
#[derive(Clone, Copy)]
struct Aligned {
    key: Key,
    face: usize,
    near: DVec3,
}

struct Aligning {
    /// An index into [`handles`].
    handle: usize,
    before: Surface,
    start: Pos2,
    amount: String,
}

/// P, the tips of M and N, and the far corner, which turns the texture about the middle of the repeat.
fn handles(&Alignment { corner, across, down }: &Alignment) -> [DVec3; 4] {
    [corner, corner + across, corner + down, corner + across + down]
}

impl AlignTool {
    fn aligned_surface(&self, context: &Context) -> Option<Surface> {
        let Aligned { key, face, near } = self.aligned?;
        context.session.document.surface(key, face, Some(near)).ok()
    }

    /// Fits one repeat to the face that has the handles, or else lines it up with the grid again.
    fn realign(&mut self, context: &mut Context, to: Realign) -> Result<()> {
        let (Aligned { key, face, .. }, surface) =
            self.aligned.zip(self.aligned_surface(context)).context("click a face with Align first")?;
        context.session.align_face(
            key,
            face,
            (to == Realign::Fit).then(|| surface.alignment.fitted_to(&surface.corners)),
        )
    }
}

fn alignment_handle_at(context: &Context, surface: &Surface, position: Pos2) -> Option<usize> {
    handles(&surface.alignment)
        .iter()
        .position(|&at| context.active_pane().to_window(at).is_some_and(|at| at.distance(position) < 10.0))
}
