//! The vertices of a mesh's primitive, whether or not Draco has compressed them.

use anyhow::{Context, Result};
use glam::{DVec4, Vec4};

use super::{
    Decoder, Primitive,
    compression::{DracoMesh, unpack_draco},
    item,
};

/// Decodes the attributes of one primitive.
pub struct PrimitiveDecoder<'a> {
    decoder: &'a Decoder<'a>,
    primitive: &'a Primitive,
    draco: Option<DracoMesh>,
}

impl<'a> Decoder<'a> {
    /// Unpacks the primitive's Draco data, if it has any.
    pub fn primitive(&'a self, primitive: &'a Primitive) -> Result<PrimitiveDecoder<'a>> {
        let draco = primitive.extensions.draco.as_ref();
        let draco = draco.map(|draco| unpack_draco(&self.view(draco.buffer_view)?, primitive));
        Ok(PrimitiveDecoder { decoder: self, primitive, draco: draco.transpose().context("its Draco data")? })
    }
}

impl PrimitiveDecoder<'_> {
    /// The values of an attribute such as `TANGENT` or `TEXCOORD_1`, or None if the primitive lacks it.
    /// Components that it does not have are 1.
    pub fn attribute(&self, name: &str) -> Result<Option<Vec<Vec4>>> {
        self.primitive.attributes.get(name).map(|&accessor| self.read(accessor, widths_of(name))).transpose()
    }

    /// What a morph target adds to an attribute, or None if it leaves that alone. Components that it does not have are 0.
    pub fn displacements(&self, target: usize, name: &str) -> Result<Option<Vec<Vec4>>> {
        let Some(&accessor) = item(&self.primitive.targets, target, "morph target")?.get(name) else { return Ok(None) };
        // A tangent's handedness is not displaced.
        let mut values = self.read(accessor, if name == "TANGENT" { &[3] } else { widths_of(name) })?;
        let width = self.decoder.root.accessors[accessor].width().unwrap_or(4);
        for value in &mut values {
            value.as_mut()[width..].fill(0.0);
        }
        Ok(Some(values))
    }

    /// The order in which vertices are drawn, or None if that is the order in which they are stored.
    pub fn indices(&self) -> Result<Option<Vec<u32>>> {
        match (&self.draco, self.primitive.indices) {
            (Some(draco), _) => Ok(Some(draco.triangles.concat())),
            (None, Some(accessor)) => self.decoder.read(accessor, &[1], |[index, ..]| index as u32).map(Some),
            (None, None) => Ok(None),
        }
    }

    /// How the indices make points, lines or triangles, as glTF numbers it. Draco always gives a list of triangles.
    pub fn mode(&self) -> u32 {
        const TRIANGLES: u32 = 4;
        if self.draco.is_some() { TRIANGLES } else { self.primitive.mode.unwrap_or(TRIANGLES) }
    }

    /// How many bytes were unpacked from Draco's data.
    pub fn draco_size(&self) -> usize {
        let Some(draco) = &self.draco else { return 0 };
        size_of_val(&*draco.triangles) + draco.accessors.values().map(|unpacked| unpacked.bytes.len()).sum::<usize>()
    }

    fn read(&self, accessor: usize, widths: &[usize]) -> Result<Vec<Vec4>> {
        let unpacked = self.draco.as_ref().and_then(|draco| draco.accessors.get(&accessor));
        self.decoder.read_from(unpacked, accessor, widths, |values| DVec4::from_slice(values).as_vec4())
    }
}

/// How many components the specification lets an attribute have.
fn widths_of(name: &str) -> &'static [usize] {
    match name.split('_').next() {
        Some("POSITION" | "NORMAL") => &[3],
        Some("TEXCOORD") => &[2],
        Some("COLOR") => &[3, 4],
        Some("TANGENT" | "JOINTS" | "WEIGHTS") => &[4],
        _ => &[1, 2, 3, 4],
    }
}
