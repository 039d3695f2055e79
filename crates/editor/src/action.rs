//! The one table of actions. The menus, the keys, the command palette and the manual's key list all come from it.

use softbox_render::DebugView;

use crate::view::Mode;

macro_rules! actions {
    ($($menu:literal: [$([$($action:ident $key:literal $label:literal),* $(,)?]),* $(,)?]),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Action {
            $($($($action,)*)*)*
        }

        impl Action {
            /// Each menu's title and its groups of actions.
            pub const MENUS: &[(&str, &[&[Self]])] = &[$(($menu, &[$(&[$(Self::$action),*]),*])),*];

            /// What the settings file calls it.
            pub fn key(self) -> &'static str {
                match self {
                    $($($(Self::$action => $key,)*)*)*
                }
            }

            pub fn label(self) -> &'static str {
                match self {
                    $($($(Self::$action => $label,)*)*)*
                }
            }
        }
    };
}

actions! {
    "File": [
        [New "new" "New scene", Open "open" "Open…", TextureFolder "texture_folder" "Texture folder for maps…"],
        [OpenDemo "open_demo" "Demo: cloister", OpenMaze "open_maze" "Demo: maze", OpenHouse "open_house" "Demo: house", OpenGame "open_game" "Demo: game"],
        [Save "save" "Save", SaveAs "save_as" "Save as…"],
        [Export "export" "Export…", ExportSelection "export_selection" "Export the selection…", ExportGodot "export_godot" "Export for Godot…", Collect "collect" "Collect into a folder…"],
        [Screenshot "screenshot" "Screenshot…"],
        [Quit "quit" "Quit"],
    ],
    "Edit": [
        [Undo "undo" "Undo", Redo "redo" "Redo"],
        [Cut "cut" "Cut", Copy "copy" "Copy", Paste "paste" "Paste", Duplicate "duplicate" "Duplicate", Delete "delete" "Delete"],
        [Rename "rename" "Rename", Group "group" "Group", Unparent "unparent" "Move to the top level"],
        [Hide "hide" "Hide or show", ShowAll "show_all" "Show all", Lock "lock" "Lock or unlock", Isolate "isolate" "Isolate", HideInScene "hide_in_scene" "Hidden in the scene file"],
        [SelectAll "select_all" "Select all", SelectNone "select_none" "Select none", Find "find" "Find an entity"],
    ],
    "Add": [
        [AddModel "add_model" "Model…", AddPicture "add_picture" "Picture…", AddSprite "add_sprite" "Sprite…"],
        [AddBox "add_box" "Box", AddFloor "add_floor" "Floor", AddWall "add_wall" "Wall"],
        [AddPlayer "add_player" "Player", AddCrate "add_crate" "Loose crate", AddTrigger "add_trigger" "Trigger"],
        [AddPointLight "add_lamp" "Point light", AddSpot "add_spot" "Spot light"],
        [AddCamera "add_camera" "Camera", AddEmpty "add_empty" "Empty entity"],
    ],
    "Build": [
        [Draw "draw" "Draw a solid", CutOpening "opening" "Cut an opening", Plan "plan" "Draw a floor plan"],
        [Reshape "reshape" "Reshape", Slice "slice" "Slice", Hollow "hollow" "Hollow into a room"],
        [Paint "paint" "Paint", Align "align" "Align a texture", FitTexture "fit_texture" "Fit the texture", ResetTexture "reset_texture" "Reset the texture", TextureLock "texture_lock" "Texture lock"],
        [Stamp "stamp" "Stamp", TurnStamp "turn_stamp" "Turn the stamp", Repeat "repeat" "Repeat…"],
        [MakePrefab "make_prefab" "Make a prefab…", OpenPrefab "open_prefab" "Open the prefab", BackToScene "back_to_scene" "Back to the scene", Unpack "unpack" "Unpack the model or prefab"],
        [Measure "measure" "Tape measure", Figure "figure" "Figure for scale", ShowCutters "show_cutters" "Show cutters"],
    ],
    "Transform": [
        [MoveTool "move_tool" "Move", RotateTool "rotate_tool" "Rotate", ScaleTool "scale_tool" "Scale"],
        [LocalSpace "local_space" "Local axes", Snap "snap" "Snap", SnapToVertex "snap_to_vertex" "Snap to vertices"],
        [DropToFloor "drop_to_floor" "Drop to the floor", MirrorX "mirror_x" "Mirror in X", MirrorY "mirror_y" "Mirror in Y", MirrorZ "mirror_z" "Mirror in Z"],
        [FromCentimetres "from_centimetres" "Convert from centimetres", FromMillimetres "from_millimetres" "Convert from millimetres", FromInches "from_inches" "Convert from inches", FromZUp "from_z_up" "Convert from Z up"],
        [
            NudgeLeft "nudge_left" "Nudge left", NudgeRight "nudge_right" "Nudge right",
            NudgeAway "nudge_away" "Nudge away", NudgeCloser "nudge_closer" "Nudge closer",
            NudgeUp "nudge_up" "Nudge up", NudgeDown "nudge_down" "Nudge down",
        ],
    ],
    "View": [
        [Frame "frame" "Frame the selection", FrameAll "frame_all" "Frame everything", Fly "fly" "Fly"],
        [Perspective "perspective" "Perspective", Top "top" "Top", Front "front" "Front", Side "side" "Side", FourViews "four_views" "Four views"],
        [LookThrough "look_through" "Look through the camera", CameraToView "camera_to_view" "Move the camera to this view"],
        [Grid "grid" "Grid", FinerGrid "finer_grid" "Finer grid", CoarserGrid "coarser_grid" "Coarser grid", CutAway "cut_away" "Cut away"],
    ],
    "Pipeline": [
        [ShowPipeline "show_pipeline" "Why can't I see it?", Probe "probe" "Probe a pixel", FreezeCulling "freeze_culling" "Freeze culling"],
        [
            ViewLit "view_lit" "Lit", ViewUnlit "view_unlit" "Unlit", ViewWireframe "view_wireframe" "Wireframe",
            ViewDepth "view_depth" "Depth", ViewNormals "view_normals" "Normals", ViewUv "view_uv" "UV checker",
            ViewMip "view_mip" "Mip level", ViewOverdraw "view_overdraw" "Overdraw", ViewAffine "view_affine" "Affine mapping",
        ],
        [Columns "columns" "Column renderer", LowResolution "low_resolution" "Low resolution"],
    ],
    "Play": [
        [Play "play" "Play or stop", Pause "pause" "Pause", Step "step" "One step"],
        [KeepChanges "keep_changes" "Keep the changes", DropChanges "drop_changes" "Drop the changes", SaveInput "save_input" "Save what was pressed…"],
        [ShowColliders "show_colliders" "Show colliders", ShowConsole "show_console" "Console"],
    ],
    "Window": [
        [
            ShowTree "show_tree" "Scene tree", ShowInspector "show_inspector" "Inspector", ShowAssets "show_assets" "Assets",
            ShowMaterials "show_materials" "Materials", ShowFrameTime "show_frame_time" "Frame time", ShowProblems "show_problems" "Problems", ShowHistory "show_history" "History",
        ],
        [ResetLayout "reset_layout" "Reset the layout"],
    ],
    "Help": [[Palette "palette" "Command palette…", Keys "keys" "Keys and mouse…"]],
}

impl Action {
    /// Each with the title of its menu.
    pub fn all() -> impl Iterator<Item = (&'static str, Self)> {
        Self::MENUS.iter().flat_map(|(menu, groups)| {
            groups.iter().flat_map(move |group| group.iter().map(move |&action| (*menu, action)))
        })
    }

    /// In the order of [`DebugView::ALL`].
    pub const STYLES: [Self; 9] = [
        Self::ViewLit,
        Self::ViewUnlit,
        Self::ViewWireframe,
        Self::ViewDepth,
        Self::ViewNormals,
        Self::ViewUv,
        Self::ViewMip,
        Self::ViewOverdraw,
        Self::ViewAffine,
    ];

    /// The style that it chooses.
    pub fn style(self) -> Option<DebugView> {
        Some(DebugView::ALL[Self::STYLES.iter().position(|&action| action == self)?])
    }

    /// The tool that it takes up, or puts down.
    pub fn mode(self) -> Option<Mode> {
        Some(match self {
            Self::Probe => Mode::Probe,
            Self::Draw => Mode::Draw,
            Self::CutOpening => Mode::Cut,
            Self::Plan => Mode::Plan,
            Self::Reshape => Mode::Reshape,
            Self::Slice => Mode::Slice,
            Self::Paint => Mode::Paint,
            Self::Align => Mode::Align,
            Self::Stamp => Mode::Stamp,
            Self::Measure => Mode::Measure,
            _ => return None,
        })
    }

    /// Whether a tool can carry on with what it is in the middle of.
    pub(crate) fn only_changes_the_view(self) -> bool {
        matches!(self, Self::Grid | Self::FinerGrid | Self::CoarserGrid | Self::CutAway | Self::Fly | Self::FrameAll)
            || self.style().is_some()
    }

    /// Whether holding its key does it again and again.
    pub fn repeats(self) -> bool {
        matches!(self, Self::Undo | Self::Redo) || (Self::NudgeLeft..=Self::NudgeDown).contains(&self)
    }

    /// Whether its key always works, even while text is being typed or the game has the keyboard.
    pub fn controls_play(self) -> bool {
        matches!(self, Self::Play | Self::Pause | Self::Step | Self::ShowColliders)
    }

    /// Whether its key works while text is being typed, if it has Ctrl in it.
    pub fn works_while_typing(self) -> bool {
        (Self::New..=Self::Quit).contains(&self) || self == Self::Palette
    }
}
