//! Adds entities where the pointer, or the view, is aimed.

use std::path::Path;

use anyhow::Result;
use bevy_ecs::prelude::{Entity, Or, With};
use egui::{Painter, Pos2, Response, Stroke};
use glam::DVec3;
use softbox_document::{Brush, Key, NewEntity, Spot, snap};
use softbox_scene::{AssetKind, Character, ClipSet, Player, WorldTransform, ancestors};

use super::{Context, Request};
use crate::{theme, widgets::DraggedAsset};

/// In metres.
const FLOOR_RELIEF: f64 = 0.06;

impl Context<'_> {
    /// On the surface under `position`, or else on the grid, or else in the air ahead.
    pub fn spot_at(&mut self, position: Pos2) -> Spot {
        let hit = self.pick_surface(position);
        let pane = self.views.active();
        let ray = pane.ray(position);
        let ground = DVec3::Y * self.views.grid_height;
        let is_near =
            |point: &DVec3| pane.is_orthographic() || point.distance(ray.origin) < pane.navigator.distance * 10.0;
        let spot = match (hit, ray.meet_plane(ground, DVec3::Y).filter(is_near)) {
            (Some((_, hit)), _) => Spot { point: hit.point, normal: hit.normal },
            (None, Some(point)) => Spot { point, normal: DVec3::Y },
            (None, None) => Spot { point: self.point_under(position), normal: DVec3::Y },
        };
        let tools = &self.workspace.tools;
        let pane = self.views.active();
        let step =
            if tools.is_snapping { tools.cell } else { 10_f64.powf(pane.point_size_at(spot.point).log10().floor()) };
        // It snaps along the surface, and stays on it.
        let mut point = spot.point.map(|along| snap(along, step));
        let upright = spot.normal.abs().max_position();
        point[upright] = snap(point[upright] - (point - spot.point).dot(spot.normal) / spot.normal[upright], 1e-4);
        // A kit's floor tiles stand a little proud of the grid that its walls are made for.
        if tools.is_snapping && (point.y - ground.y).abs() <= FLOOR_RELIEF.min(tools.cell / 10.0) {
            point.y = ground.y;
        }
        Spot { point, ..spot }
    }

    pub(crate) fn create_ahead(&mut self, new: NewEntity) -> Result<()> {
        let mut spot = self.spot_at(self.menu_position().unwrap_or(self.views.active().rect.center()));
        if matches!(new, NewEntity::Floor | NewEntity::Wall) {
            spot.point.y = self.views.grid_height;
        }
        if matches!(new, NewEntity::PunctualLight(_)) {
            spot.point += spot.normal * snap(spot.point.distance(self.views.active().frame.eye) * 0.3, 0.01).min(2.0);
        }
        self.session.create(new, spot)
    }

    /// Adds a model or a picture at a position in the window, or in the middle of the view.
    /// A texture that is dropped on a quad becomes that quad's, and one on a solid becomes a material of that face.
    /// A model with clips that is dropped on the player or a character becomes theirs.
    pub(crate) fn place_file(&mut self, kind: AssetKind, file: &Path, position: Option<Pos2>) {
        self.egui.memory_mut(|memory| memory.stop_text_input());
        let position = position.filter(|&position| self.views.active().rect.contains(position));
        let path = self.session.document.source.folder.path_to(file);
        if kind == AssetKind::Panorama {
            return self.set_path_field(&["environment", "panorama", "path"], file);
        }
        if kind == AssetKind::Script {
            let key = position
                .and_then(|position| self.pick(position, &[]))
                .and_then(|(entity, _)| self.session.document.owner(entity));
            if let Some(key) = key {
                self.session.select([key].into_iter().collect());
            }
            let script = toml_edit::InlineTable::from_iter([("path", path.as_str())]);
            let outcome = self.session.set_key("Set", &["script"], Some(script.into()));
            return self.report(outcome);
        }
        let under =
            position.filter(|_| kind == AssetKind::Texture).and_then(|position| self.paintable_at(position).ok()?);
        match under {
            Some((key, Some(face), _)) => {
                let outcome = self.session.in_one_step(|session| {
                    self.shared.brush = Brush { material: session.material_with(path)?, alignment: None };
                    session.paint_face(key, face, &mut self.shared.brush)
                });
                return self.report(outcome);
            }
            Some((quad, None, _)) => {
                self.session.select([quad].into_iter().collect());
                return self.set_path_field(&["textured_quad", "texture"], file);
            }
            None => {}
        }
        let spot = self.spot_at(position.unwrap_or(self.views.active().rect.center()));
        let asset = (kind, path.clone());
        let walker = position.and_then(|position| self.walker_at(position));
        let place = move |context: &mut Context| {
            if kind != AssetKind::Model {
                return context.session.create(NewEntity::Picture(path), spot);
            }
            let clips = ClipSet::new(context.session.document.world.resource(), &path, &[]);
            match walker.filter(|_| clips.is_some_and(|clips| clips.names().next().is_some())) {
                Some(walker) => context.session.cast_as(walker, &path),
                None => context.session.create(NewEntity::Model(path), spot),
            }
        };
        self.ask(Request::AfterLoading(asset, Box::new(place)));
    }

    /// The player or character whose marker, shape or outline is under `position`.
    fn walker_at(&mut self, position: Pos2) -> Option<Key> {
        let pointed = self.pointed_at(position, &[]).map(|pointed| pointed.entity);
        let surface = self.pick(position, &[]).map(|(_, hit)| hit.point);
        let ray = self.views.active().ray(position);
        let mut nearest = surface.map_or(f64::INFINITY, |point| point.distance(ray.origin));
        let world = &mut self.session.document.world;
        let mut walkers = world.query_filtered::<(Entity, &WorldTransform), Or<(With<Player>, With<Character>)>>();
        let mut found = None;
        for (entity, placed) in walkers.iter(world).filter(|(_, placed)| !placed.hidden) {
            let Character { height, radius, .. } = Character::of(world, entity)?;
            let feet = placed.matrix.translation;
            let on_axis = feet + DVec3::Y * ray.closest_along(feet, DVec3::Y).unwrap_or(height).clamp(0.0, height);
            let along = (on_axis - ray.origin).dot(ray.direction);
            if (0.0..nearest).contains(&along) && ray.at(along).distance(on_axis) < radius * 1.5 {
                nearest = along;
                found = Some(entity);
            }
        }
        let is_walker = |&entity: &Entity| Character::of(world, entity).is_some();
        let found = found.or_else(|| ancestors(world, pointed?).find(is_walker))?;
        self.session.document.key(found)
    }

    pub(crate) fn accept_drop(&mut self, painter: &Painter, response: &Response) {
        let (Some(_), Some(pointer)) = (response.dnd_hover_payload::<DraggedAsset>(), self.egui.pointer_latest_pos())
        else {
            return;
        };
        self.views.active = self
            .views
            .panes
            .iter()
            .position(|pane| pane.is_shown && pane.rect.contains(pointer))
            .unwrap_or(self.views.active);
        if let Some(asset) = response.dnd_release_payload::<DraggedAsset>() {
            return self.place_file(asset.kind, &asset.file, Some(pointer));
        }
        let spot = self.spot_at(pointer);
        let pane = self.views.active();
        let (radius, (first, second)) = (pane.point_size_at(spot.point) * 22.0, spot.normal.any_orthonormal_pair());
        let ring = (0..=24).map(|step| (f64::from(step) * 15.0).to_radians().sin_cos());
        let ring = ring.filter_map(|(sin, cos)| pane.to_window(spot.point + (first * cos + second * sin) * radius));
        painter.line(ring.collect(), Stroke::new(2.0, theme::SELECTED));
    }
}
