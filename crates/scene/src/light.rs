use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use softbox_render::{PlacedLight, PunctualKind, PunctualLight};

use crate::{
    AssetStore, Color, ExtractedScene, Limits, Model, ModelPiece, OnlyFor, Rank, Transform, Unit, WhenSet,
    WorldTransform, changes::Changes, scaled_length,
};

/// Which ways a light shines.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
pub enum LightKind {
    /// Every way.
    #[default]
    Point,
    /// In a cone.
    Spot,
    /// In parallel rays, from far away.
    Directional,
}

/// A light. A spot or a directional one shines along the entity's −Z.
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[require(Transform)]
pub struct Light {
    /// Which ways it shines.
    pub kind: LightKind,
    /// Multiplies the intensity.
    pub color: Color,
    /// In candelas, or for a directional light in lux. 3.14 lights a white face fully from a metre away.
    #[reflect(@Self::INTENSITY_LIMITS)]
    pub intensity: f64,
    /// It fades to nothing here. Left out, it reaches as far as it can be seen.
    #[reflect(@Unit::Metres, @Self::RANGE_LIMITS, @WhenSet(10.0_f64), @OnlyFor("kind", "Point Spot"))]
    pub range: Option<f64>,
    /// From its axis to where it begins to fade.
    #[reflect(@Unit::Degrees, @Limits(0.0, 90.0), @OnlyFor("kind", "Spot"))]
    pub inner_angle: f64,
    /// From its axis to its edge.
    #[reflect(@Unit::Degrees, @Limits(0.01, 90.0), @OnlyFor("kind", "Spot"))]
    pub outer_angle: f64,
    /// Whether walls stop it.
    pub shadows: bool,
}

impl Default for Light {
    fn default() -> Self {
        Self {
            kind: LightKind::Point,
            color: Color::WHITE,
            intensity: 12.0,
            range: None,
            inner_angle: 30.0,
            outer_angle: 45.0,
            shadows: false,
        }
    }
}

impl Light {
    const INTENSITY_LIMITS: Limits = Limits(0.0, 1e12);
    const RANGE_LIMITS: Limits = Limits(1e-3, 1e9);

    /// The light that looks the same once the scene is `factor` times as large. A transform's scale does not do that.
    pub fn scaled(&self, factor: f64) -> Self {
        if self.kind == LightKind::Directional {
            return self.clone();
        }
        let Limits(shortest, longest) = Self::RANGE_LIMITS;
        Self {
            // Light falls off with the square of distance.
            intensity: scaled_length(self.intensity, factor * factor).min(Self::INTENSITY_LIMITS.1),
            range: self.range.map(|range| scaled_length(range, factor).clamp(shortest, longest)),
            ..self.clone()
        }
    }

    /// As the renderer and glTF have it.
    pub fn punctual_light(&self) -> PunctualLight {
        let punctual_kind = match self.kind {
            LightKind::Point => PunctualKind::Point,
            LightKind::Spot => {
                PunctualKind::Spot { inner: self.inner_angle.min(self.outer_angle * 0.999), outer: self.outer_angle }
            }
            LightKind::Directional => PunctualKind::Directional,
        };
        let range = self.range.filter(|_| punctual_kind != PunctualKind::Directional);
        PunctualLight {
            punctual_kind,
            color: self.color.linear().truncate(),
            intensity: self.intensity,
            range,
            shadows: self.shadows,
        }
    }

    /// The reverse of [`Self::punctual_light`].
    pub fn of_punctual_light(
        &PunctualLight { punctual_kind, color, intensity, range, shadows }: &PunctualLight,
    ) -> Self {
        let light = Self { color: Color::from_linear(color), intensity, range, shadows, ..Self::default() };
        match punctual_kind {
            PunctualKind::Point => light,
            PunctualKind::Spot { inner, outer } => {
                Self { kind: LightKind::Spot, inner_angle: inner, outer_angle: outer, ..light }
            }
            PunctualKind::Directional => Self { kind: LightKind::Directional, ..light },
        }
    }
}

type Meshes = AnyOf<(&'static ModelPiece, &'static Model)>;
type Lit = (Option<&'static Rank>, &'static WorldTransform);
type LitModel = (Entity, Lit, Meshes, Has<Light>, Option<&'static crate::Posed>);

/// The lights of entities, and those inside their models.
pub fn extract_lights(
    lights: Query<(Lit, &Light)>,
    models: Query<LitModel>,
    (store, mut extracted): (Res<AssetStore>, ResMut<ExtractedScene>),
    mut changes: (Changes<Model>, Changes<ModelPiece>),
    (mut holders, mut store_serial): (Local<Vec<Entity>>, Local<u64>),
) {
    let model_of = |(piece, model): (Option<&ModelPiece>, Option<&Model>)| {
        piece.map(|piece| piece.0.clone()).or_else(|| store.model(&model?.path))
    };
    // Only the few models that hold lights are looked at in every frame.
    changes.0.add_to(&mut holders);
    changes.1.add_to(&mut holders);
    if std::mem::replace(&mut *store_serial, store.serial) != store.serial {
        holders.extend(models.iter().map(|(entity, ..)| entity));
    }
    holders.retain(|&entity| {
        models.get(entity).ok().and_then(|(_, _, meshes, ..)| model_of(meshes)).is_some_and(|model| model.has_lights())
    });
    holders.sort_unstable();
    holders.dedup();
    let mut all: Vec<_> = lights
        .iter()
        .filter(|((_, placed), _)| !placed.hidden)
        .map(|((rank, placed), light)| (rank, placed.matrix, light.punctual_light()))
        .collect();
    for (_, (rank, placed), meshes, has_light, posed) in models.iter_many(&*holders).flatten() {
        let model = model_of(meshes).filter(|_| !placed.hidden);
        // A part's own light takes the place of its node's.
        let nodes = model.iter().flat_map(|model| {
            model
                .own_nodes(|node| node.punctual_light.is_some())
                .filter(|(index, ..)| !has_light || model.root() != Some(*index))
                .map(|(index, node, at_rest)| (node, posed.map_or(at_rest, |posed| model.node_matrix(&posed.0, index))))
        });
        all.extend(nodes.filter_map(|(node, matrix)| Some((rank, placed.matrix * matrix, node.punctual_light?))));
    }
    all.sort_by_key(|&(rank, ..)| rank);
    let placed =
        all.into_iter().filter(|(_, matrix, _)| matrix.is_finite()).map(|(_, matrix, punctual_light)| PlacedLight {
            punctual_light,
            position: matrix.translation,
            direction: (-matrix.matrix3.z_axis).normalize_or(glam::DVec3::NEG_Z),
        });
    extracted.0.set_lights(placed.collect());
}
