//! Lists what an export leaves out.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use bevy_ecs::entity::{Entity, EntityHashSet};
use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use softbox_assets::split_choice;
use softbox_formats::{Exporter, Structure, Unread, obj, unread};
use softbox_render::{self as render, Alpha, Billboard, Filter, Material, Shape, Surface, Wrap};
use softbox_scene::{
    self as scene, AssetPath, AssetStore, Camera, Children, Environment, Light, Parent, Script, Solid, TexturedQuad,
    WorldTransform,
};

use crate::{Document, export_nodes::EXPORTED};

/// In the order in which they are listed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Omission {
    Unread(Unread),
    HiddenGeometry,
    HiddenLight,
    HiddenCamera,
    InvisibleSolid,
    SpriteTurning,
    Script,
    LightShadow,
    CastsNoShadow,
    Light,
    Camera,
    ParentLink,
    EmptyEntity,
    Properties,
    Component(&'static str),
    VertexAlpha,
    Transmission,
    Sampling,
}

impl Omission {
    fn sentence(&self, count: usize) -> String {
        let counted = |one: &str, many: &str| format!("{count} {}", if count == 1 { one } else { many });
        let plural = |noun: &str| counted(noun, &format!("{noun}s"));
        let are = if count == 1 { "is" } else { "are" };
        let subject = match self {
            Self::Unread(Unread::AnimationClip) => format!("{} {are}", plural("animation clip")),
            Self::Unread(Unread::Skin) => format!("{} {are}", plural("skin")),
            Self::Unread(Unread::MorphTarget) => format!("{} {are}", plural("morph target")),
            Self::Unread(Unread::OtherScene) => format!("{} of a glTF file {are}", plural("other scene")),
            Self::Unread(Unread::HiddenNode) => format!("{} of a glTF file {are}", plural("hidden node")),
            Self::Unread(Unread::Map(kind)) => format!("{} {are}", plural(&format!("{kind} map"))),
            Self::Unread(Unread::Extension(name)) => format!("{} of {} {are}", plural("use"), name.escape_debug()),
            Self::Unread(Unread::Attribute(name)) => {
                format!("The {} attribute of {} is", name.escape_debug(), plural("primitive"))
            }
            Self::Unread(Unread::Extras) => {
                format!("The extras of {} are", counted("mesh, material or scene", "meshes, materials or scenes"))
            }
            Self::Unread(Unread::Copyright) => format!("{} {are}", plural("copyright notice")),
            Self::HiddenGeometry => format!("The geometry of {} is", counted("hidden entity", "hidden entities")),
            Self::HiddenLight => format!("{} {are}", plural("hidden light")),
            Self::HiddenCamera => format!("{} {are}", plural("hidden camera")),
            Self::InvisibleSolid => format!("{} {are}", plural("invisible solid")),
            Self::SpriteTurning => format!("The turning of {} is", plural("sprite")),
            Self::Script => format!("The code of {} is", plural("script")),
            Self::LightShadow => format!("The shadows of {} are", plural("light")),
            Self::CastsNoShadow => format!("The choice of {} to cast no shadow is", counted("entity", "entities")),
            Self::Light => format!("{} {are}", plural("light")),
            Self::Camera => format!("{} {are}", plural("camera")),
            Self::ParentLink => format!("The hierarchy, with {}, is", plural("parent link")),
            Self::EmptyEntity => format!("{} {are}", counted("empty entity", "empty entities")),
            Self::Properties => format!("The properties of {} are", counted("entity", "entities")),
            Self::Component(key) => format!("{} {are}", plural(&format!("`{key}` component"))),
            Self::VertexAlpha => format!("The vertex alpha of {} is", counted("mesh", "meshes")),
            Self::Transmission => format!("The transmission of {} is", plural("material")),
            Self::Sampling => format!("For other programs, the filter or wrap mode of {} is", plural("texture")),
        };
        format!("{subject} left out.")
    }
}

/// What one placing of a model has.
#[derive(Clone, Copy, Default)]
struct NodeCounts {
    lights: usize,
    cameras: usize,
    with_extras: usize,
    with_parents: usize,
}

/// Files, models and images are known by their addresses, so that each is looked at once however often it is placed.
struct OmissionCounter<'a> {
    document: &'a Document,
    structure: Structure,
    counts: BTreeMap<Omission, usize>,
    /// The files that have not been counted yet, by their nodes, which the pieces of a model share.
    files: HashMap<*const render::Node, &'a AssetPath>,
    models: HashMap<*const render::Model, NodeCounts>,
    images: HashSet<*const render::Image>,
    /// Those whose materials have been counted. Holding them keeps their addresses from being used again.
    painted_models: HashMap<*const render::Model, Arc<render::Model>>,
    /// Each with what it gives.
    lost_maps: HashSet<(&'static str, *const render::Image)>,
    /// By their names and colours, since every solid has its own copy of a material.
    glass_materials: HashSet<(Option<Arc<str>>, [u32; 4])>,
}

impl Document {
    /// A sentence for each kind of thing that an export to `file` drops from the scene, or from `only` these entities.
    pub fn export_omissions(&self, file: &Path, only: Option<&[Entity]>) -> Vec<String> {
        let Some(writer) = Exporter::of(file).and_then(|exporter| exporter.model_writer) else { return Vec::new() };
        let structure = writer.structure;
        let entities: Vec<Entity> = only.map_or_else(|| self.entities_with_derived().collect(), <[Entity]>::to_vec);
        let mut counter = OmissionCounter {
            document: self,
            structure,
            counts: BTreeMap::new(),
            files: self
                .world
                .resource::<AssetStore>()
                .models()
                .map(|(path, asset)| (asset.model.nodes().as_ptr(), path))
                .collect(),
            models: HashMap::default(),
            images: HashSet::default(),
            painted_models: HashMap::default(),
            lost_maps: HashSet::default(),
            glass_materials: HashSet::default(),
        };
        for &entity in &entities {
            counter.add_entity(entity);
        }
        if structure == Structure::Flat {
            counter.add_structure(&entities);
        }
        let mut sentences: Vec<String> = counter.counts.iter().map(|(what, &count)| what.sentence(count)).collect();
        if only.is_none() && *self.world.resource::<Environment>() != Environment::default() {
            sentences.push("The environment is left out.".into());
        }
        sentences
    }
}

impl OmissionCounter<'_> {
    fn add(&mut self, what: Omission, count: usize) {
        if count > 0 {
            *self.counts.entry(what).or_default() += count;
        }
    }

    fn add_if(&mut self, what: Omission, is_lost: bool) {
        self.add(what, is_lost.into());
    }

    fn add_entity(&mut self, entity: Entity) {
        let world = &self.document.world;
        let Ok(own) = world.get_entity(entity) else { return };
        let model = scene::model_of(world, entity);
        let nodes = model.as_ref().map(|model| self.node_counts(model)).unwrap_or_default();
        // A part's own light and camera take the place of its node's.
        let root = model.as_ref().and_then(|model| model.nodes().get(model.root()? as usize));
        let lights = nodes.lights
            + usize::from(own.contains::<Light>() && root.is_none_or(|node| node.punctual_light.is_none()));
        let cameras =
            nodes.cameras + usize::from(own.contains::<Camera>() && root.is_none_or(|node| node.lens.is_none()));
        let is_solid = own.get::<Solid>().is_some_and(|solid| !solid.cut);
        self.add_if(Omission::Script, own.contains::<Script>());
        if own.get::<WorldTransform>().is_some_and(|placed| placed.hidden) {
            let has_meshes = model.is_some_and(|model| model.triangle_count() > 0);
            self.add_if(Omission::HiddenGeometry, is_solid || has_meshes || own.contains::<TexturedQuad>());
            self.add(Omission::HiddenLight, lights);
            self.add(Omission::HiddenCamera, cameras);
            return;
        }

        if let Some(model) = &model
            && let Some(path) = self.files.remove(&model.nodes().as_ptr())
            && let Some(import) = world.resource::<AssetStore>().import(path)
        {
            for (what, count) in unread(import, split_choice(path.as_str()).1).iter() {
                self.add(Omission::Unread(what.clone()), count);
            }
        }
        let is_sprite = own.get::<TexturedQuad>().is_some_and(|quad| quad.billboard != Billboard::Off);
        self.add_if(Omission::SpriteTurning, is_sprite);
        if is_solid {
            let built = world.resource::<scene::Solids>().get(entity);
            let is_drawn = scene::shapes_of(world, entity).any(
                |shape| matches!(shape, Shape::Model(model) if built.is_some_and(|built| built.has_model(&model))),
            );
            self.add_if(Omission::InvisibleSolid, !is_drawn);
        }
        match self.structure {
            Structure::Tree => {
                self.add_if(Omission::LightShadow, own.get::<Light>().is_some_and(|light| light.shadows));
                self.add_if(Omission::CastsNoShadow, own.get::<scene::Shadow>().is_some_and(|shadow| !shadow.cast));
            }
            Structure::Flat => {
                self.add(Omission::Light, lights);
                self.add(Omission::Camera, cameras);
                self.add(Omission::Properties, nodes.with_extras);
                self.add(Omission::ParentLink, nodes.with_parents);
                for shape in scene::shapes_of(world, entity) {
                    match shape {
                        Shape::Quad(quad) => self.add_material(&quad.material, &Surface::default()),
                        Shape::Model(model)
                            if self.painted_models.insert(Arc::as_ptr(&model), model.clone()).is_none() =>
                        {
                            for surface in model.parts().iter().flat_map(|part| part.mesh.surfaces()) {
                                self.add_material(&model.materials()[surface.material as usize], surface);
                            }
                        }
                        Shape::Model(_) => {}
                    }
                }
            }
        }
    }

    fn node_counts(&mut self, model: &Arc<render::Model>) -> NodeCounts {
        if let Some(&known) = self.models.get(&Arc::as_ptr(model)) {
            return known;
        }
        let mut counts = NodeCounts::default();
        for (index, node, _) in model.own_nodes(|_| true) {
            counts.lights += usize::from(node.punctual_light.is_some());
            counts.cameras += usize::from(node.lens.is_some());
            // The root of a piece is counted as the entity that stands for it.
            if model.root() != Some(index) {
                counts.with_extras += usize::from(node.extras.is_some());
                counts.with_parents += usize::from(node.parent.is_some());
            }
        }
        if self.structure == Structure::Flat {
            let mut meshes = HashSet::default();
            for part in model.parts().iter().filter(|part| meshes.insert(Arc::as_ptr(&part.mesh))) {
                let has_alpha = part.mesh.surfaces().iter().any(|surface| {
                    model.materials()[surface.material as usize].alpha != Alpha::Opaque
                        && surface.colors.iter().any(|color| color.w < 1.0)
                });
                self.add_if(Omission::VertexAlpha, has_alpha);
            }
        }
        self.models.insert(Arc::as_ptr(model), counts);
        counts
    }

    /// What MTL cannot hold of a surface's material.
    fn add_material(&mut self, material: &Material, surface: &Surface) {
        self.add_sampling(material);
        for (kind, map) in obj::maps_left_out(material, surface) {
            if self.lost_maps.insert((kind, Arc::as_ptr(&map.texture.image))) {
                self.add(Omission::Unread(Unread::Map(kind)), 1);
            }
        }
        if material.transmission > 0.0
            && self.glass_materials.insert((material.name.clone(), material.color.to_array().map(f32::to_bits)))
        {
            self.add(Omission::Transmission, 1);
        }
    }

    /// MTL can only repeat a texture, or clamp it both ways, and always blends its texels.
    fn add_sampling(&mut self, material: &Material) {
        let Some(texture) = &material.texture else { return };
        let fits = texture.filter == Filter::Linear && [[Wrap::Repeat; 2], [Wrap::Clamp; 2]].contains(&texture.wrap);
        if !fits && self.images.insert(Arc::as_ptr(&texture.image)) {
            self.add(Omission::Sampling, 1);
        }
    }

    /// What glTF keeps in its nodes, and OBJ has no place for.
    fn add_structure(&mut self, entities: &[Entity]) {
        let document = self.document;
        let kinds = document.registry().kinds();
        let exported: EntityHashSet = entities.iter().copied().collect();
        for own in entities.iter().filter_map(|&entity| document.world.get_entity(entity).ok()) {
            // A cutter has done its work, and is no object of its own.
            let is_cutter = own.get::<Solid>().is_some_and(|solid| solid.cut);
            let has_parent = own.get::<Parent>().is_some_and(|parent| exported.contains(&parent.0));
            self.add_if(Omission::ParentLink, has_parent && !is_cutter);
            let mut is_empty = !own.contains::<Children>() && !own.contains::<scene::ModelPiece>();
            for kind in kinds.iter().filter(|kind| (kind.get)(own).is_some()) {
                is_empty &= kind.key == scene::Registry::TRANSFORM;
                self.add_if(Omission::Component(kind.key), !EXPORTED.contains(&kind.key));
            }
            self.add_if(Omission::EmptyEntity, is_empty);
        }
        let with_properties = entities.par_iter().filter(|&&entity| document.properties(entity).is_some());
        self.add(Omission::Properties, with_properties.count());
    }
}
