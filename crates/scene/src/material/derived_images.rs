//! The images that are made from a material's files, because the renderer takes only glTF's layout.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use foldhash::HashMap;
use softbox_render::Image;

/// What an image is made from. Sources are known by their addresses.
#[derive(PartialEq, Eq, Hash)]
enum Derivation {
    GreenFlipped(usize),
    Orm([Option<usize>; 4]),
}

struct Derived {
    image: Arc<Image>,
    /// These also keep their addresses from being used again.
    sources: Vec<Weak<Image>>,
}

/// Each is made once, and is kept for as long as its sources are.
#[derive(Clone, Default)]
pub(crate) struct DerivedImages(Arc<Mutex<HashMap<Derivation, Derived>>>);

impl DerivedImages {
    /// An OpenGL normal map from a DirectX one.
    pub fn with_green_flipped(&self, image: Arc<Image>) -> Arc<Image> {
        let derivation = Derivation::GreenFlipped(Arc::as_ptr(&image).addr());
        self.get(derivation, [Some(image)], |[pixel]| pixel ^ 0xff00)
    }

    /// Occlusion, roughness and metallic in one image. A channel is its grey image's, else `packed`'s, else white.
    pub fn orm(&self, packed: Option<Arc<Image>>, separate: [Option<Arc<Image>>; 3]) -> Option<Arc<Image>> {
        let is_separate = separate.each_ref().map(Option::is_some);
        if is_separate == [false; 3] {
            return packed;
        }
        let [occlusion, roughness, metallic] = separate;
        let sources = [occlusion, roughness, metallic, packed];
        let addresses = sources.each_ref().map(|source| source.as_ref().map(|image| Arc::as_ptr(image).addr()));
        Some(self.get(Derivation::Orm(addresses), sources, |pixels| {
            let channel =
                |index: usize| pixels[if is_separate[index] { index } else { 3 }] & (0xff_0000 >> (8 * index));
            0xff00_0000 | channel(0) | channel(1) | channel(2)
        }))
    }

    fn get<const N: usize>(
        &self,
        derivation: Derivation,
        sources: [Option<Arc<Image>>; N],
        combine: impl Fn([u32; N]) -> u32 + Sync,
    ) -> Arc<Image> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().get(&derivation) {
            return known.image.clone();
        }
        // The lock is not held here, since a thread that waits for rayon takes other jobs, which may want it.
        let image = Arc::new(Image::combined(sources.each_ref().map(Option::as_deref), combine));
        let sources = sources.iter().flatten().map(Arc::downgrade).collect();
        let mut all = lock();
        all.retain(|_, known| known.sources.iter().all(|source| source.strong_count() > 0));
        all.entry(derivation).or_insert(Derived { image, sources }).image.clone()
    }
}
