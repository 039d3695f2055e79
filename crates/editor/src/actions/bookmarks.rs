//! Camera bookmarks, which the workspace keeps for each scene.

use anyhow::{Context as _, Result};

use crate::{
    action::{ActionFlag, MenuPlace},
    context::{ActionSpec, Context},
    extensions::Extensions,
};

/// The name and label of the action that sets a bookmark, and of the one that goes to it.
struct Names {
    number: u8,
    set: [&'static str; 2],
    go: [&'static str; 2],
}

macro_rules! names {
    ($number:literal) => {
        Names {
            number: $number,
            set: [concat!("set_bookmark_", $number), concat!("Set bookmark ", $number)],
            go: [concat!("go_to_bookmark_", $number), concat!("Go to bookmark ", $number)],
        }
    };
}

const BOOKMARKS: [Names; 5] = [names!(1), names!(2), names!(3), names!(4), names!(5)];

pub(super) fn register(extensions: &mut Extensions) {
    for Names { number, set, go } in BOOKMARKS {
        extensions.add_action(
            ActionSpec::new(go[0], go[1], move |context| go_to(context, number))
                .in_menu(MenuPlace::new("View", 20, number.into()))
                .with(ActionFlag::KeepsToolWork),
        );
        extensions.add_action(
            ActionSpec::infallible(set[0], set[1], move |context| {
                context.shared.bookmarks.insert(number, context.views.active().navigator);
                context.notify(format!("This view is bookmark {number}"));
            })
            .in_menu(MenuPlace::new("View", 20, u32::from(number) + 10))
            .with(ActionFlag::KeepsToolWork),
        );
    }
}

fn go_to(context: &mut Context, number: u8) -> Result<()> {
    let navigator =
        *context.shared.bookmarks.get(&number).with_context(|| format!("bookmark {number} has not been set"))?;
    let pane = &mut context.views.panes[context.views.active];
    pane.through = None;
    pane.navigator = navigator;
    Ok(())
}
