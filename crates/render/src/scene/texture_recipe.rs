//! How a stored texture is made from a material's images.

use std::{
    hash::{Hash, Hasher},
    sync::{Arc, Weak},
};

use rayon::prelude::*;

use crate::{Filter, Image, Texture, Wrap};

/// Compared by address. It does not keep the image, but keeps its address from being used again.
#[derive(Clone)]
pub struct ImageRef(Weak<Image>);

impl ImageRef {
    pub fn to(texture: &Texture) -> Self {
        Self(Arc::downgrade(&texture.image))
    }
}

impl PartialEq for ImageRef {
    fn eq(&self, other: &Self) -> bool {
        self.0.ptr_eq(&other.0)
    }
}

impl Eq for ImageRef {}

impl Hash for ImageRef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_ptr().hash(state);
    }
}

/// What is done to an image before it is stored.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Treatment {
    None,
    /// Its clear pixels get the colours of their neighbours, or filtering would draw a fringe.
    Bled,
    /// It is a normal map, and becomes a [`super::map_set::Layer::Relief`] with a metallic-roughness map of its size.
    Relief {
        finish: Option<ImageRef>,
    },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Recipe {
    image: ImageRef,
    treatment: Treatment,
    filter: Filter,
    wrap: [Wrap; 2],
}

impl Recipe {
    pub fn new(texture: &Texture, treatment: Treatment) -> Self {
        Self { image: ImageRef::to(texture), treatment, filter: texture.filter, wrap: texture.wrap }
    }

    /// The image that it starts from, which has its size. None once nothing can use the texture.
    pub fn source(&self) -> Option<Arc<Image>> {
        if let Treatment::Relief { finish: Some(finish) } = &self.treatment {
            finish.0.upgrade()?;
        }
        self.image.0.upgrade()
    }

    pub fn make(&self) -> Option<Texture> {
        let source = self.source()?;
        let image = match &self.treatment {
            Treatment::None => source,
            Treatment::Bled => Arc::new(source.bled_into_clear_pixels()),
            Treatment::Relief { finish } => {
                let finish = finish.as_ref().and_then(|finish| finish.0.upgrade());
                Arc::new(relief(&source, finish.as_deref()))
            }
        };
        Some(Texture { image, filter: self.filter, wrap: self.wrap })
    }
}

fn relief(normals: &Image, finish: Option<&Image>) -> Image {
    let pixels = normals.pixels().par_iter().enumerate().with_min_len(1 << 16).map(|(index, normal)| {
        let finish = finish.map_or(u32::MAX, |finish| finish.pixels()[index]);
        (normal & 0x0000_ff00) << 16 | normal & 0x00ff_0000 | finish & 0x0000_ffff
    });
    Image::of_data(normals.size(), pixels.collect())
}
