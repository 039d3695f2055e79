//! What names an action, and where it stands in the menus. What it does is in its [`ActionSpec`](crate::ActionSpec).

/// Names an action by its key in the settings file.
///
/// ```
/// use softbox_editor::Action;
///
/// assert_eq!(Action::named("save_as"), Action::SaveAs);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Action(&'static str);

impl Action {
    /// The action that the settings file calls `key`.
    pub const fn named(key: &'static str) -> Self {
        Self(key)
    }

    /// What the settings file calls it.
    pub fn key(self) -> &'static str {
        self.0
    }
}

macro_rules! names {
    ($($name:ident = $key:literal,)*) => {
        /// The built-in actions that other code refers to. An action needs no entry here to exist.
        #[expect(non_upper_case_globals, reason = "they read, and are matched, as variants are")]
        impl Action {
            $(#[doc = concat!("`", $key, "` in the settings file.")] pub const $name: Self = Self($key);)*

            #[cfg(test)]
            pub(crate) const NAMED: &[Self] = &[$(Self::$name),*];
        }
    };
}

names! {
    New = "new",
    Open = "open",
    TextureFolder = "texture_folder",
    ShowSkeleton = "show_skeleton",
    OpenMaze = "open_maze",
    Save = "save",
    SaveAs = "save_as",
    Export = "export",
    ExportSelection = "export_selection",
    ExportGodot = "export_godot",
    Collect = "collect",
    Screenshot = "screenshot",
    Quit = "quit",
    Undo = "undo",
    Redo = "redo",
    Cut = "cut",
    Copy = "copy",
    Paste = "paste",
    Duplicate = "duplicate",
    Delete = "delete",
    Rename = "rename",
    Group = "group",
    Unparent = "unparent",
    Hide = "hide",
    ShowAll = "show_all",
    Lock = "lock",
    Isolate = "isolate",
    HideInScene = "hide_in_scene",
    SelectAll = "select_all",
    SelectNone = "select_none",
    Find = "find",
    AddModel = "add_model",
    AddPicture = "add_picture",
    AddSprite = "add_sprite",
    AddFloor = "add_floor",
    AddWall = "add_wall",
    AddEmpty = "add_empty",
    Draw = "draw",
    Plan = "plan",
    Paint = "paint",
    Align = "align",
    FitTexture = "fit_texture",
    ResetTexture = "reset_texture",
    Stamp = "stamp",
    TurnStamp = "turn_stamp",
    Repeat = "repeat",
    MakePrefab = "make_prefab",
    OpenPrefab = "open_prefab",
    BackToScene = "back_to_scene",
    Unpack = "unpack",
    Figure = "figure",
    MoveTool = "move_tool",
    RotateTool = "rotate_tool",
    ScaleTool = "scale_tool",
    LocalSpace = "local_space",
    Snap = "snap",
    SnapToVertex = "snap_to_vertex",
    NudgeUp = "nudge_up",
    Frame = "frame",
    Fly = "fly",
    Perspective = "perspective",
    FourViews = "four_views",
    Grid = "grid",
    CutAway = "cut_away",
    Probe = "probe",
    FreezeCulling = "freeze_culling",
    Play = "play",
    Pause = "pause",
    Step = "step",
    KeepChanges = "keep_changes",
    DropChanges = "drop_changes",
    SaveInput = "save_input",
    ShowColliders = "show_colliders",
    ResetLayout = "reset_layout",
    Palette = "palette",
    Keys = "keys",
}

/// How an action gets on with the keyboard, with tools and with play.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ActionFlag {
    /// Holding its key runs it again and again.
    Repeats,
    /// Its key works while text is being typed, if it has Ctrl in it.
    WorksWhileTyping,
    /// Its key always works, even while text is being typed or the game has the keyboard.
    ControlsPlay,
    /// It only changes the view, so a tool carries on with what it is in the middle of.
    KeepsToolWork,
    /// While a tool is in the middle of something, it cancels that and does nothing else.
    OnlyCancelsToolWork,
    /// Play stops before it runs.
    StopsPlay,
    /// The user is first asked to keep or drop the edits that were made in play.
    SettlesPlayEdits,
}

/// Where an action stands in the menu bar. Lines part the groups of a menu, and lower numbers come first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MenuPlace {
    /// The menu's title. A new title makes a new menu, before Window and Help.
    pub menu: &'static str,
    /// The group within the menu.
    pub group: u32,
    /// The place within the group. Equals stay in the order in which they were added.
    pub position: u32,
}

impl MenuPlace {
    /// At this position of this group.
    pub const fn new(menu: &'static str, group: u32, position: u32) -> Self {
        Self { menu, group, position }
    }

    /// In a group after all the built-in ones.
    pub const fn last_in(menu: &'static str) -> Self {
        Self::new(menu, u32::MAX, 0)
    }

    pub(crate) fn is_grouped_with(self, other: Self) -> bool {
        self.menu == other.menu && self.group == other.group
    }

    pub(crate) fn sort_key(self) -> impl Ord {
        const FIRST: [&str; 9] = ["File", "Edit", "Add", "Build", "Faces", "Transform", "View", "Pipeline", "Play"];
        let rank = match self.menu {
            "Window" => FIRST.len() + 1,
            "Help" => FIRST.len() + 2,
            menu => FIRST.iter().position(|&title| title == menu).unwrap_or(FIRST.len()),
        };
        (rank, self.menu, self.group, self.position)
    }
}
