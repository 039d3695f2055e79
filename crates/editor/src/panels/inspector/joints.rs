//! Lists the joints of the selected model, with the matrices of one as it moves.

use bevy_ecs::entity::Entity;
use egui::{RichText, Ui};
use egui_phosphor::regular as icons;
use softbox_document::{Inherited, Key};
use softbox_scene::{Children, Joint, joints_of};

use crate::{
    action::Action,
    context::Context,
    widgets::{Section, matrix::matrix, short_list},
};

/// Deeper joints are indented no further, so that their names still fit.
const MAX_INDENT: usize = 12;

pub(super) fn joints_section(context: &mut Context, ui: &mut Ui, key: Key) {
    let Some(entity) = context.session.document.entity(key) else { return };
    if joints_of(&context.session.document.world, entity).is_empty() {
        return;
    }
    let help = "The joints that clips move, with their matrices";
    Section::new("Skeleton", help).with_icon(icons::BONE).folded().show(ui, |ui| {
        let mut is_shown = context.is_on(Action::ShowSkeleton);
        if ui.checkbox(&mut is_shown, "Show it in the view").changed() {
            context.run(Action::ShowSkeleton);
        }
        let joints = joints_of(&context.session.document.world, entity);
        let chosen = joints.iter().position(|joint| joint.name == context.shared.joint).unwrap_or(0);
        let row = |index: usize| (indented_name(&joints, index), index == chosen);
        let joint = &joints[short_list(ui, "joints", joints.len(), row).unwrap_or(chosen)];
        joint.name.clone_into(&mut context.shared.joint);
        matrix(ui, &format!("Local matrix of {}", joint.name), joint.local);
        matrix(ui, &format!("World matrix of {}", joint.name), joint.world);

        let help = "Adds a part that follows the joint. Its children go with it, and its transform changes the joint.";
        if ui.button("Edit this joint").on_hover_text(help).clicked() {
            edit_joint(context, entity);
        }
    });
}

/// Selects the part that stands for the chosen joint, which is added if there is none.
fn edit_joint(context: &mut Context, entity: Entity) {
    let document = &context.session.document;
    let is_its_part = |&part: &Entity| {
        document.world.get::<Inherited>(part).is_some_and(|own| own.is_node && own.reference == context.shared.joint)
    };
    let children = document.world.get::<Children>(entity).map_or(&[][..], Children::entities);
    match children.iter().copied().filter(is_its_part).find_map(|part| document.key(part)) {
        Some(part) => context.session.select([part].into_iter().collect()),
        None => {
            let outcome = context.session.edit_part(entity, Some(&context.shared.joint), false);
            context.report(outcome);
        }
    }
}

fn indented_name(joints: &[Joint], index: usize) -> RichText {
    let above = std::iter::successors(joints[index].parent, |&parent| joints[parent].parent);
    format!("{}{}", "  ".repeat(above.take(MAX_INDENT).count()), joints[index].name).into()
}
