//! Checks that triggers, teleports, patrols, doors and keys can do something in play.

use bevy_ecs::entity::{Entity, EntityHashSet};
use foldhash::HashSet;
use softbox_formats::{Diagnostic, Severity, Suggestions};
use softbox_scene::{
    AssetStore, Body, BodyKind, Camera, Character, Children, Door, Hidden, Mover, Name, NearestAbove, Patrol, Pickup,
    Player, Script, Start, Teleport, Trigger,
};

use crate::{
    Document,
    findings::Findings,
    problems::unplaced,
    references::{Reference, ReferenceField, can_be_set_off},
};

const ROUTE_HELP: &str = "set `route` to the id or name of the entity whose children are the points to walk to";

struct Miswiring {
    entity: Entity,
    path: &'static [&'static str],
    diagnostic: Diagnostic,
    severity: Severity,
}

impl Document {
    /// Adds what it finds of this severity.
    pub(crate) fn check_wiring(&self, severity: Severity, findings: &mut Findings) {
        let references = self.references();
        let mut found = self.idle_references(&references);
        found.extend(self.idle_mechanisms(&references));
        found.extend(self.keys_never_given());
        found.extend(self.overruled_by_walking());
        for found in found.into_iter().filter(|found| found.severity == severity) {
            findings.add_to_entity(found.entity, found.path, found.diagnostic);
        }
    }

    /// References that lead nowhere, or to something that they can do nothing with.
    fn idle_references(&self, references: &[Reference]) -> Vec<Miswiring> {
        let world = &self.world;
        let mut found = Vec::new();
        let mut suggestions = Suggestions::default();
        for Reference { from, field, text, ends, .. } in references {
            let mut severity = Severity::Problem;
            let diagnostic = match (field, ends.map(|ends| ends.target)) {
                (_, None) => unplaced(format!("no entity has the id or name `{text}`"))
                    .with_help(suggestions.suggest(text, self.links.ids_and_names())),
                (ReferenceField::TeleportTo, Some(target)) if target == *from => {
                    unplaced(format!("`{text}` is this teleport itself, so it leads nowhere"))
                        .with_help(Some("name the entity that the player should arrive at".into()))
                }
                (ReferenceField::PatrolRoute, Some(target)) if target == *from => {
                    unplaced(format!("`{text}` is this patrol itself, so it leads nowhere"))
                        .with_help(Some(ROUTE_HELP.into()))
                }
                (ReferenceField::TriggerTarget, Some(target))
                    if target != *from && world.get::<Camera>(target).is_some() =>
                {
                    continue;
                }
                (ReferenceField::TriggerTarget, Some(target)) if !can_be_set_off(world, target) => {
                    // A script can read the target, or give it a door.
                    if [*from, target].iter().any(|&entity| world.get::<Script>(entity).is_some()) {
                        severity = Severity::Advice;
                    }
                    self.why_it_cannot_be_set_off(text, target)
                }
                _ => continue,
            };
            found.push(Miswiring { entity: *from, path: field.path(), diagnostic, severity });
        }
        for entity in self.entities_with::<Teleport>() {
            let field = ReferenceField::TeleportTo;
            if field.text_on(world, entity).is_none() {
                let help = "set `to` to the id or name of the entity that the player should arrive at";
                let diagnostic = unplaced("this teleport leads nowhere").with_help(Some(help.into()));
                found.push(Miswiring { entity, path: field.path(), diagnostic, severity: Severity::Problem });
            }
        }
        for entity in self.entities_with::<Patrol>() {
            let field = ReferenceField::PatrolRoute;
            if field.text_on(world, entity).is_none() {
                let diagnostic = unplaced("this patrol has no route").with_help(Some(ROUTE_HELP.into()));
                found.push(Miswiring { entity, path: field.path(), diagnostic, severity: Severity::Problem });
            }
        }
        found
    }

    /// Components of a character that can have no effect.
    fn overruled_by_walking(&self) -> Vec<Miswiring> {
        let world = &self.world;
        let mut found = Vec::new();
        for entity in self.entities_with::<Character>() {
            let (path, message, help): (&[_], _, _) = if world.get::<Player>(entity).is_some() {
                (
                    &["character"],
                    "the player already walks, so `character` does nothing",
                    "set these fields in `player`",
                )
            } else if world.get::<Body>(entity).is_some_and(|body| body.kind == BodyKind::Dynamic) {
                (&["body"], "a character cannot be a dynamic body too", "remove `body`: a character has its own `mass`")
            } else if world.get::<softbox_scene::Collider>(entity).is_some() {
                (&["collider"], "a character collides as its own capsule", "set its `height` and `radius`")
            } else {
                continue;
            };
            let diagnostic = unplaced(message).with_help(Some(help.into()));
            found.push(Miswiring { entity, path, diagnostic, severity: Severity::Problem });
        }
        found
    }

    fn why_it_cannot_be_set_off(&self, text: &str, target: Entity) -> Diagnostic {
        /// Many triggers may be aimed at one large group, and the search is only for a hint.
        const MAX_SEARCHED: usize = 100;
        let world = &self.world;
        if world.get::<Mover>(target).is_some() {
            return unplaced(format!("the mover of `{text}` runs all the time, so a trigger cannot start it"))
                .with_help(Some("give the mover `start = \"trigger\"`".into()));
        }
        let children = world.get::<Children>(target).map_or(&[][..], Children::entities);
        let mechanisms = children.iter().take(MAX_SEARCHED).filter(|&&child| can_be_set_off(world, child));
        let help = match mechanisms.filter_map(|&child| world.get::<Name>(child)).min() {
            Some(name) => format!("did you mean `{name}`, which is under it?"),
            None if world.get::<Script>(target).is_some() => {
                "a trigger calls `on_enter` in its own script only, which can `send` a message on".into()
            }
            None => "give it a `door`, or a `mover` with `start = \"trigger\"`".into(),
        };
        unplaced(format!("`{text}` has no door or mover for the trigger to set off")).with_help(Some(help))
    }

    /// Doors and movers that wait for a trigger that the scene does not have. One may be scenery, so this is advice.
    fn idle_mechanisms(&self, references: &[Reference]) -> Vec<Miswiring> {
        let world = &self.world;
        if self.has_unknown_entities() {
            return Vec::new();
        }
        let aimed = references.iter().filter(|reference| reference.field == ReferenceField::TriggerTarget);
        let aimed_at: EntityHashSet = aimed.filter_map(|reference| Some(reference.ends?.target)).collect();
        let activating = self.scripts_that_activate();
        let mut hidden = NearestAbove::new(world, |entity| entity.contains::<Hidden>());

        let mut waiting = self.entities_with::<Door>();
        waiting.extend(self.entities_with::<Mover>().into_iter().filter(|&entity| world.get::<Door>(entity).is_none()));
        let mut found = Vec::new();
        for entity in waiting {
            let door = world.get::<Door>(entity);
            let is_usable = door.is_some_and(|door| door.usable)
                || world.get::<Mover>(entity).is_some_and(|mover| mover.start == Start::Use);
            let has_own_trigger = world.get::<Trigger>(entity).is_some_and(|trigger| trigger.target.is_empty());
            let has_a_way = is_usable || has_own_trigger || aimed_at.contains(&entity);
            if has_a_way || !can_be_set_off(world, entity) || hidden.of(entity).is_some() {
                continue;
            }
            let name = world.get::<Name>(entity).map(Name::as_str);
            let has_script = world.get::<Script>(entity).is_some();
            if activating.iter().any(|script| has_script || name.is_some_and(|name| script.contains(name))) {
                continue;
            }
            let (path, message): (&[_], _) = match door {
                Some(_) => (&["door", "usable"], "this door cannot be used, and no trigger opens it"),
                None => (&["mover", "start"], "this mover waits for a trigger, and none is aimed at it"),
            };
            let help = "name it as the `target` of a trigger, or call its `activate` in a script";
            let severity = Severity::Advice;
            found.push(Miswiring {
                entity,
                path,
                diagnostic: unplaced(message).with_help(Some(help.into())),
                severity,
            });
        }
        found
    }

    /// The text of each script that has the word `activate`.
    fn scripts_that_activate(&self) -> Vec<&str> {
        let store = self.world.resource::<AssetStore>();
        let scripts = self.entities_with::<Script>().into_iter().filter_map(|entity| self.world.get::<Script>(entity));
        let paths: HashSet<_> = scripts.map(|script| &script.path).collect();
        let texts = paths.into_iter().filter_map(|path| store.script(path));
        texts.map(|text| &**text).filter(|text| text.contains("activate")).collect()
    }

    /// Some of the scene is unreadable or still loading, and might hold what seems to be missing.
    fn has_unknown_entities(&self) -> bool {
        self.instances().values().any(|instance| instance.is_incomplete)
            || self.with_diagnostics.iter().any(|&key| self.is_unreadable(key))
    }

    /// Locked doors whose key cannot be had here. It is only advice, since an earlier level might give the key.
    fn keys_never_given(&self) -> Vec<Miswiring> {
        let world = &self.world;
        if self.has_unknown_entities() || !self.entities_with::<Script>().is_empty() {
            return Vec::new();
        }
        let item_of = |entity: Entity| {
            let item = world.get::<Pickup>(entity).map(|pickup| pickup.item.as_str()).filter(|item| !item.is_empty());
            item.or(world.get::<Name>(entity).map(Name::as_str)).unwrap_or("item")
        };
        let items: std::collections::BTreeSet<_> = self.entities_with::<Pickup>().into_iter().map(item_of).collect();
        let given: HashSet<_> = items.iter().map(|item| item.to_lowercase()).collect();
        let mut suggestions = Suggestions::default();
        let mut found = Vec::new();
        for entity in self.entities_with::<Door>() {
            let Some(Door { key, .. }) = world.get(entity) else { continue };
            if key.is_empty() || given.contains(&key.to_lowercase()) {
                continue;
            }
            let help = suggestions.suggest(key, items.iter().copied());
            let help = help.unwrap_or_else(|| format!("add an entity with `pickup = {{ item = {key:?} }}`"));
            let diagnostic =
                unplaced(format!("no pickup gives `{key}`, and the scene has no scripts")).with_help(Some(help));
            found.push(Miswiring { entity, path: &["door", "key"], diagnostic, severity: Severity::Advice });
        }
        found
    }
}
