//! What each action does, and when it can.

use anyhow::Result;
use bevy_ecs::component::Component;
use egui::ViewportCommand;
use glam::DVec3;
use softbox_document::{Destination, InView, Motion, NeedsShear, NewEntity, Selection};
use softbox_render::Rasterizer;
use softbox_scene::{Environment, Hidden, HiddenInView, Isolation, Locked, Solid};

use crate::{
    Action, Editor,
    dock::{self, Pane},
    file_dialog::Purpose,
    files::Leaving,
    prompts::{Interrupted, Prompt},
    view::{Direction, Mode, Tool},
};

/// A change of parents, which may need the user's leave to alter a shape.
#[derive(Clone, Copy)]
pub enum Regrouping {
    Reparent(Destination),
    Group,
}

impl Editor {
    pub fn is_available(&self, action: Action) -> bool {
        use Action::*;
        let (history, has_selection) = (self.session.history(), !self.session.selection().is_empty());
        match action {
            Undo => history.done() > 0,
            Redo => history.done() < history.labels().len(),
            Cut | Copy | Duplicate | Delete | Rename | Group | Unparent | Hide | HideInScene | Lock | DropToFloor => {
                has_selection
            }
            NudgeLeft | NudgeRight | NudgeAway | NudgeCloser | NudgeUp | NudgeDown => has_selection,
            Hollow | TextureLock | Repeat | MakePrefab | MirrorX | MirrorY | MirrorZ => has_selection,
            ExportSelection | FromCentimetres | FromMillimetres | FromInches | FromZUp => has_selection,
            Unpack => self
                .session
                .selection()
                .active()
                .is_some_and(|key| self.session.document.get::<softbox_scene::Model>(key).is_some()),
            OpenPrefab => {
                self.session.selection().active().is_some_and(|key| self.session.document.is_prefab_instance(key))
            }
            Play => self.playing.is_some() || !self.background.is_busy(),
            Pause | Step => self.playing.is_some(),
            KeepChanges => self.has_play_edits(),
            DropChanges => self.playing.is_none() && self.has_play_edits(),
            SaveInput => self.recording().is_some(),
            BackToScene => self.files.way_back().is_some(),
            TurnStamp => self.views.mode == Some(Mode::Stamp),
            FitTexture | ResetTexture => self.views.mode == Some(Mode::Align),
            Isolate => has_selection || self.is_on(Isolate),
            _ => true,
        }
    }

    pub fn is_on(&self, action: Action) -> bool {
        let tools = &self.workspace.tools;
        match action {
            Action::MoveTool => tools.tool == Tool::Move && self.views.mode.is_none(),
            Action::RotateTool => tools.tool == Tool::Rotate && self.views.mode.is_none(),
            Action::ScaleTool => tools.tool == Tool::Scale && self.views.mode.is_none(),
            _ if action.mode().is_some() => self.views.mode == action.mode(),
            Action::Figure => self.views.figure.is_some(),
            Action::Play => self.playing.is_some(),
            Action::Pause => self.playing.is_some() && self.running_session().is_none(),
            Action::ShowColliders => self.views.shows_colliders,
            Action::ShowCutters => tools.shows_cutters,
            Action::TextureLock => {
                let mut solids = self
                    .session
                    .with_descendants()
                    .into_iter()
                    .filter_map(|entity| self.session.document.world.get::<Solid>(entity));
                solids.next().is_some_and(|solid| solid.texture_lock.is_some())
            }
            Action::FreezeCulling => self.views.frozen.is_some(),
            Action::Columns => self.environment().renderer == Rasterizer::Columns,
            Action::LowResolution => self.environment().resolution.is_some(),
            Action::LocalSpace => tools.local_space,
            Action::Snap => tools.snap,
            Action::SnapToVertex => self.views.snaps_to_vertices,
            Action::Grid => tools.shows_grid,
            Action::CutAway => self.views.cut_height.is_some(),
            Action::FourViews => self.views.shows_four,
            Action::LookThrough => self.views.active().through.is_some(),
            Action::HideInScene => self.all_selected_have::<Hidden>(),
            Action::Isolate => self.session.document.world.resource::<Isolation>().0.is_some(),
            _ => action.style() == Some(self.views.style),
        }
    }

    fn all_selected_have<T: Component>(&self) -> bool {
        let keys = self.session.selection().keys();
        !keys.is_empty() && keys.iter().all(|&key| self.session.document.get::<T>(key).is_some())
    }

    pub(crate) fn environment(&self) -> &Environment {
        self.session.document.world.resource()
    }

    pub(crate) fn run(&mut self, action: Action) {
        if matches!(action, Action::Delete | Action::Undo) && self.take_back_a_corner() {
            return;
        }
        let was_working = self.views.is_working();
        if !action.only_changes_the_view() {
            self.drop_tool_state();
        }
        // These only cancel what a tool is in the middle of.
        if was_working && matches!(action, Action::SelectNone | Action::Undo | Action::Delete) {
            return;
        }
        if self.is_available(action) {
            self.notice = None;
            softbox_window::announce(&self.egui, action.label());
            self.session.end_gesture();
            let outcome = self.try_run(action);
            self.report(outcome);
        }
    }

    fn try_run(&mut self, action: Action) -> Result<()> {
        if matches!(action, Action::Save | Action::SaveAs | Action::MakePrefab | Action::OpenPrefab)
            || (Action::Export..=Action::Collect).contains(&action)
        {
            self.stop_playing();
        }
        // A save would leave them out, and another round of play would take their place.
        if matches!(action, Action::Save | Action::SaveAs | Action::Play)
            && self.playing.is_none()
            && self.has_play_edits()
        {
            self.prompt = Some(Prompt::PlayEdits(Interrupted::Action(action)));
            return Ok(());
        }
        let (selection, tools) = (self.session.selection().clone(), &mut self.workspace.tools);
        match action {
            Action::New => self.leave(Leaving::New),
            Action::Open => self.ask_for_file(Purpose::Open),
            Action::OpenDemo => self.leave(Leaving::Demo("cloister")),
            Action::OpenMaze => self.leave(Leaving::Demo("maze")),
            Action::OpenHouse => self.leave(Leaving::Demo("house")),
            Action::OpenGame => self.leave(Leaving::Demo("game")),
            Action::Play if self.playing.is_some() => self.stop_playing(),
            Action::Play => self.start_playing(),
            Action::Pause => self.set_paused(self.running_session().is_some()),
            Action::Step => self.step_once(),
            Action::KeepChanges => _ = self.keep_play_edits(),
            Action::DropChanges => self.drop_play_edits(),
            Action::SaveInput => {
                self.set_paused(true);
                self.ask_for_file(Purpose::Recording);
            }
            Action::ShowColliders => self.views.shows_colliders ^= true,
            Action::ShowConsole => self.show_pane(Pane::Console),
            Action::TextureFolder => self.ask_for_file(Purpose::TextureFolder),
            Action::Screenshot => self.screenshot.is_open = true,
            Action::AddPointLight => self.create_ahead(NewEntity::PunctualLight(softbox_scene::LightKind::Point))?,
            Action::AddSpot => self.create_ahead(NewEntity::PunctualLight(softbox_scene::LightKind::Spot))?,
            Action::AddPlayer => self.create_ahead(NewEntity::Player)?,
            Action::AddCrate => self.create_ahead(NewEntity::Crate)?,
            Action::AddTrigger => self.create_ahead(NewEntity::Trigger)?,
            Action::Save => self.save(false, None),
            Action::SaveAs => self.ask_for_file(Purpose::SaveAs(None)),
            Action::Export | Action::ExportSelection | Action::ExportGodot | Action::Collect => {
                self.ask_for_file(Purpose::Export(action))
            }
            Action::FromCentimetres => self.session.convert_units(0.01, false)?,
            Action::FromMillimetres => self.session.convert_units(0.001, false)?,
            Action::FromInches => self.session.convert_units(0.0254, false)?,
            Action::FromZUp => self.session.convert_units(1.0, true)?,
            Action::Quit => self.leave(Leaving::Quit),

            Action::Undo | Action::Redo => {
                let (history, is_redo) = (self.session.history(), action == Action::Redo);
                let label = history.labels().nth(history.done() - usize::from(!is_redo)).unwrap_or_default().to_owned();
                if is_redo {
                    self.session.redo()
                } else {
                    self.session.undo()
                }
                self.notify(format!("{}: {label}", action.label()));
            }
            Action::Cut | Action::Copy => {
                self.egui.copy_text(self.session.copy());
                if action == Action::Cut { self.session.delete()? } else { self.notify("Copied as scene text") }
            }
            Action::Paste => self.egui.send_viewport_cmd(ViewportCommand::RequestPaste),
            Action::Duplicate => self.session.duplicate()?,
            Action::Delete => self.session.delete()?,
            Action::Rename => {
                self.show_pane(Pane::Tree);
                self.panels.tree.start_renaming(&self.session);
            }
            Action::Group => self.regroup(Regrouping::Group, false),
            Action::Unparent => self.regroup(Regrouping::Reparent(Destination::Into(None)), false),
            Action::Hide => {
                let state = if self.all_selected_have::<HiddenInView>() { InView::Shown } else { InView::Hidden };
                self.session.document.set_in_view(selection.keys().iter().copied(), state);
            }
            Action::HideInScene => {
                let hides = !self.all_selected_have::<Hidden>();
                self.session.set_flag(if hides { "Hide" } else { "Show" }, selection.keys(), "hidden", hides)?;
            }
            Action::Lock => {
                let locks = !self.all_selected_have::<Locked>();
                self.session.set_flag(if locks { "Lock" } else { "Unlock" }, selection.keys(), "locked", locks)?;
            }
            Action::ShowAll => self.session.document.show_all_in_view(),
            Action::Isolate => self.session.isolate(!self.is_on(Action::Isolate)),
            Action::SelectAll => self.session.select(self.session.document.entities().map(|(key, _)| key).collect()),
            Action::SelectNone if self.views.mode.is_some() => self.set_mode(None),
            Action::SelectNone => {
                self.views.probed = None;
                self.session.select(Selection::default());
            }
            Action::Find => {
                self.show_pane(Pane::Tree);
                self.panels.tree.wants_search = true;
            }

            Action::AddModel => self.ask_for_file(Purpose::Place(softbox_scene::AssetKind::Model)),
            Action::AddPicture => self.ask_for_file(Purpose::Place(softbox_scene::AssetKind::Texture)),
            Action::AddSprite => self.ask_for_file(Purpose::Sprite),
            Action::AddFloor => self.create_ahead(NewEntity::Floor)?,
            Action::AddWall => self.create_ahead(NewEntity::Wall)?,
            Action::AddEmpty => self.create_ahead(NewEntity::Empty)?,
            Action::AddCamera => self.create_ahead(NewEntity::Camera(self.views.active().frame))?,

            Action::AddBox => self.create_ahead(NewEntity::Box)?,
            Action::Hollow => self.session.hollow(tools.thickness)?,
            Action::FitTexture | Action::ResetTexture => self.realign(action == Action::FitTexture)?,
            Action::TextureLock => self.session.lock_textures(!self.is_on(action))?,
            Action::TurnStamp => self.turn_stamp(),
            Action::Repeat => self.start_repeating(),
            Action::MakePrefab => self.ask_for_file(Purpose::Prefab),
            Action::OpenPrefab => self.open_prefab()?,
            Action::BackToScene => self.leave(Leaving::Back),
            Action::Unpack => {
                self.session.unpack()?;
                self.notify(format!("Unpacked: the parts of {} are under it in the tree", self.session.subject()));
            }
            Action::Figure => self.toggle_figure(),
            Action::ShowCutters => tools.shows_cutters ^= true,
            Action::MirrorX | Action::MirrorY | Action::MirrorZ => {
                self.session.mirror(action as usize - Action::MirrorX as usize)?
            }

            Action::MoveTool => self.take_gizmo(Tool::Move),
            Action::RotateTool => self.take_gizmo(Tool::Rotate),
            Action::ScaleTool => self.take_gizmo(Tool::Scale),
            Action::LocalSpace => tools.local_space ^= true,
            Action::Snap => tools.snap ^= true,
            Action::SnapToVertex => self.views.snaps_to_vertices ^= true,
            Action::DropToFloor => self.session.drop_to_floor(self.views.grid_height)?,
            Action::NudgeLeft => self.nudge(DVec3::NEG_X)?,
            Action::NudgeRight => self.nudge(DVec3::X)?,
            Action::NudgeAway => self.nudge(DVec3::NEG_Z)?,
            Action::NudgeCloser => self.nudge(DVec3::Z)?,
            Action::NudgeUp => self.nudge(DVec3::Y)?,
            Action::NudgeDown => self.nudge(DVec3::NEG_Y)?,

            Action::Frame => self.frame(!selection.is_empty()),
            Action::FrameAll => self.frame(false),
            Action::Fly => self.views.toggle_flying(),
            Action::Perspective => self.views.look(None),
            Action::Top => self.views.look(Some(Direction::TOP)),
            Action::Front => self.views.look(Some(Direction::FRONT)),
            Action::Side => self.views.look(Some(Direction::SIDE)),
            Action::FourViews => self.views.toggle_four(),
            Action::LookThrough => self.toggle_looking_through()?,
            Action::CameraToView => self.session.move_to_frame(self.chosen_camera()?, &self.views.active().frame)?,
            Action::Grid => tools.shows_grid ^= true,
            Action::FinerGrid => tools.set_cell(tools.cell / 2.0),
            Action::CoarserGrid => tools.set_cell(tools.cell * 2.0),
            Action::CutAway => self.views.cut_height = self.views.cut_height.xor(Some(self.views.grid_height + 2.0)),

            Action::ShowPipeline => self.show_pane(Pane::Pipeline),
            Action::Stamp if !self.is_on(action) => self.stamp_selection()?,
            Action::Probe
            | Action::Draw
            | Action::CutOpening
            | Action::Plan
            | Action::Reshape
            | Action::Slice
            | Action::Paint
            | Action::Align
            | Action::Stamp
            | Action::Measure => {
                action.mode().into_iter().for_each(|mode| self.toggle_mode(mode));
                match self.views.mode {
                    Some(Mode::Probe) => self.show_pane(Pane::Pipeline),
                    Some(Mode::Paint) => self.show_pane(Pane::Materials),
                    _ => {}
                }
            }
            Action::FreezeCulling => self.views.toggle_frozen(),
            Action::ViewLit
            | Action::ViewUnlit
            | Action::ViewWireframe
            | Action::ViewDepth
            | Action::ViewNormals
            | Action::ViewUv
            | Action::ViewMip
            | Action::ViewOverdraw
            | Action::ViewAffine => {
                self.views.style = action.style().filter(|&style| style != self.views.style).unwrap_or_default();
            }
            Action::Columns if self.is_on(action) => self.session.set_setting(&["environment", "renderer"], None)?,
            Action::Columns => self
                .session
                .set_environment(&Environment { renderer: Rasterizer::Columns, ..self.environment().clone() })?,
            Action::LowResolution => {
                let resolution = self.environment().resolution.xor(Some(Environment::LOW_RESOLUTION));
                self.session.set_environment(&Environment { resolution, ..self.environment().clone() })?;
            }

            Action::ShowTree => self.show_pane(Pane::Tree),
            Action::ShowInspector => self.show_pane(Pane::Inspector),
            Action::ShowAssets => self.show_pane(Pane::Assets),
            Action::ShowMaterials => self.show_pane(Pane::Materials),
            Action::ShowFrameTime => self.show_pane(Pane::FrameTime),
            Action::ShowProblems => self.show_pane(Pane::Problems),
            Action::ShowHistory => self.show_pane(Pane::History),
            Action::ResetLayout => self.workspace.layout = dock::default_layout(),
            Action::Palette => self.palette = Some(Default::default()),
            Action::Keys => self.key_window = Some(Default::default()),
        }
        Ok(())
    }

    fn take_gizmo(&mut self, tool: Tool) {
        self.workspace.tools.tool = tool;
        self.set_mode(None);
    }

    pub(crate) fn regroup(&mut self, how: Regrouping, allow_shear: bool) {
        let outcome = match how {
            Regrouping::Reparent(destination) => self.session.reparent(destination, allow_shear),
            Regrouping::Group => self.session.group(allow_shear),
        };
        match outcome {
            Err(error) if error.is::<NeedsShear>() => self.prompt = Some(Prompt::Shear(error.to_string(), how)),
            outcome => self.report(outcome),
        }
    }

    /// Moves the selection one cell along the world axis that looks most like `direction`, where −Z is away.
    fn nudge(&mut self, direction: DVec3) -> Result<()> {
        let frame = self.views.active().view.frame();
        let nearest_axis =
            |vector: DVec3| DVec3::AXES[vector.abs().max_position()] * vector[vector.abs().max_position()].signum();
        let right = nearest_axis(frame.u);
        // A front or side view shows no depth, so there "away" is up the screen.
        let is_flat = self.views.active().is_orthographic() && frame.n.y.abs() < 0.01;
        let closer = if is_flat { DVec3::NEG_Y } else { right.cross(DVec3::Y) };
        let step = (right * direction.x + DVec3::Y * direction.y + closer * direction.z) * self.workspace.tools.cell;
        self.session.release(&self.session.grab(), Motion::Move(step))
    }
}
