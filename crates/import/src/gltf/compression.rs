//! meshopt and Draco, each kept behind a function.

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use draco_core::{DataType, DecoderBuffer, MeshDecoder, PointIndex};

use super::schema::{Meshopt, Primitive};

/// No meshopt stream is packed more tightly than this, so a larger claim is refused before memory is taken for it.
const BEST_RATIO: usize = 2048;

/// The buffer view that these bytes stand for, in words so that filters can work on it.
pub fn unpack_meshopt(bytes: &[u8], view: &Meshopt) -> Result<Vec<u8>> {
    let (count, stride) = (view.count, view.byte_stride);
    ensure!(count.saturating_mul(stride) / BEST_RATIO <= bytes.len(), "it claims more data than it can hold");
    macro_rules! vertices {
        ($($words:literal)*) => {
            match stride {
                $(_ if stride == $words * 4 => meshopt::decode_vertex_buffer::<[u32; $words]>(bytes, count)?.into_flattened(),)*
                _ => bail!("a stride of {stride} is not supported"),
            }
        };
    }
    let mut words: Vec<u32> = match (view.mode.as_str(), stride) {
        ("ATTRIBUTES", _) => {
            vertices!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32)
        }
        ("TRIANGLES", 2 | 4) if count.is_multiple_of(3) => meshopt::decode_index_buffer(bytes, count)?,
        ("INDICES", 2 | 4) => meshopt::decode_index_sequence(bytes, count)?,
        (mode, _) => bail!("the mode `{mode}` does not go with its stride and count"),
    };
    match (view.filter.as_str(), stride) {
        (_, 2) => return Ok(words.into_iter().flat_map(|index| (index as u16).to_le_bytes()).collect()),
        ("" | "NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(&mut words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(&mut words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(&mut words)),
        ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(&mut words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(&mut words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(&mut words)),
        (filter, _) => bail!("the filter `{filter}` does not go with a stride of {stride}"),
    }
    Ok(cast_slice(&words).to_vec())
}

/// What an accessor holds, in place of a buffer view.
pub struct Unpacked {
    pub component_type: u32,
    pub bytes: Vec<u8>,
}

pub struct DracoMesh {
    pub triangles: Vec<[u32; 3]>,
    /// The contents of each accessor that is compressed, by its index.
    pub accessors: foldhash::HashMap<usize, Unpacked>,
}

pub fn unpack_draco(bytes: &[u8], primitive: &Primitive) -> Result<DracoMesh> {
    let mut mesh = draco_core::Mesh::new();
    MeshDecoder::new().decode(&mut DecoderBuffer::new(bytes), &mut mesh).map_err(|error| anyhow!("{error}"))?;
    let ids = primitive.extensions.draco.iter().flat_map(|draco| &draco.attributes);
    let accessors = ids.filter_map(|(name, &id)| Some((*primitive.attributes.get(name)?, id))).map(|(accessor, id)| {
        let attribute = mesh.attribute_by_unique_id(id).with_context(|| format!("it has no attribute {id}"))?;
        let component_type = match attribute.data_type() {
            DataType::Int8 => 5120,
            DataType::Uint8 => 5121,
            DataType::Int16 => 5122,
            DataType::Uint16 => 5123,
            DataType::Int32 | DataType::Uint32 => 5125,
            DataType::Float32 => 5126,
            other => bail!("glTF has no type {other:?}"),
        };
        let (stride, mut bytes) = (attribute.byte_stride() as usize, Vec::new());
        for point in 0..mesh.num_points() as u32 {
            let value = attribute
                .buffer()
                .data()
                .chunks(stride.max(1))
                .nth(attribute.mapped_index(PointIndex(point)).0 as usize);
            bytes.extend_from_slice(value.context("a point has no value")?);
        }
        Ok((accessor, Unpacked { component_type, bytes }))
    });
    let triangles = mesh.faces().iter().map(|face| face.map(|point| point.0)).collect();
    Ok(DracoMesh { triangles, accessors: accessors.collect::<Result<_>>()? })
}
