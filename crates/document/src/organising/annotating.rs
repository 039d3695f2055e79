//! Notes, and measurements that stay.

use anyhow::{Context, Result, ensure};
use bevy_ecs::entity::Entity;
use glam::DVec3;
use softbox_scene::{Children, Measurement, Note, Transform, WorldTransform, tidy};

use crate::{Document, EntityKind, Key, Session};

impl Document {
    /// Whether it is a note or a measurement with nothing under it, which an export leaves out.
    pub(crate) fn is_only_an_annotation(&self, entity: Entity) -> bool {
        let own = self.world.entity(entity);
        (own.contains::<Note>() || own.contains::<Measurement>())
            && !own.contains::<Children>()
            && matches!(self.kind_of(entity), EntityKind::Note | EntityKind::Measurement)
    }

    /// The ends of an entity's measurement, in the world.
    pub fn measured_ends(&self, entity: Entity) -> Option<[DVec3; 2]> {
        let matrix = self.world.get::<WorldTransform>(entity)?.matrix;
        Some([matrix.translation, matrix.transform_point3(self.world.get::<Measurement>(entity)?.to)])
    }
}

fn at(point: DVec3) -> Transform {
    Transform { translate: tidy(point, DVec3::ZERO), ..Transform::default() }
}

impl Session {
    /// Leaves a note at a point of the world.
    pub fn add_note(&mut self, point: DVec3, text: &str) -> Result<()> {
        let note = Note { text: text.trim().into() };
        ensure!(!note.text.is_empty(), "a note needs some text");
        self.edit("Create a note".into(), |transaction| {
            let (_, block) = transaction.new_entity_at_home("Note", &at(point), Some(&note))?;
            Ok(Some(vec![transaction.add(block, None)]))
        })
    }

    /// Gives a note other text.
    pub fn rewrite_note(&mut self, key: Key, text: &str) -> Result<()> {
        let old: Note = self.document.get(key).cloned().context("the note is gone")?;
        let new = Note { text: text.trim().into() };
        ensure!(!new.text.is_empty(), "a note needs some text: select it and delete it to be rid of it");
        self.edit(format!("Rewrite {}", self.document.label(key)), |transaction| {
            transaction.change(key, "note", &old, &new)?;
            Ok(None)
        })
    }

    /// Leaves the distance between two points of the world in the scene.
    pub fn add_measurement(&mut self, [start, end]: [DVec3; 2]) -> Result<()> {
        ensure!(start != end, "a measurement needs two points");
        self.edit("Keep a measurement".into(), |transaction| {
            // Its own axes are the world's, unless its parent is sheared against them.
            let home = transaction.document.world_matrix(transaction.document.home());
            let own = home * at(start).carried_over(&home.inverse()).0.matrix();
            let measurement = Measurement { to: tidy(own.inverse().transform_point3(end), DVec3::ZERO) };
            let (_, block) = transaction.new_entity_at_home("Measurement", &at(start), Some(&measurement))?;
            Ok(Some(vec![transaction.add(block, None)]))
        })
    }
}
