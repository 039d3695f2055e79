//! Reads a glTF or GLB file, and the buffers and images that it names.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use rayon::prelude::*;
use softbox_import::{
    Bytes, Import,
    gltf::{Gltf, ImageData, Root},
};

use super::{KNOWN_EXTENSIONS, material::drawn_images};
use crate::{FileRole, Sources};

/// Keeps all that the file says. No vertex or image is decoded.
pub fn import(file: Bytes, sources: &dyn Sources) -> Result<Import> {
    let Chunks { json, binary } = Chunks::of(file)?;
    let root = Root::parse(&json).context("it is not valid glTF")?;
    check_version(&root)?;
    let drawn = drawn_images(&root);
    let mut undrawn_files = vec![None; root.images.len()];
    for (index, image) in root.images.iter().enumerate().filter(|(index, _)| !drawn.contains(index)) {
        if let Some(path) = image.uri.as_deref().and_then(path_of) {
            // It still belongs to the model, so no output may replace it.
            sources.mention_image(&path);
            undrawn_files[index] = Some(path.into_owned());
        }
    }

    let mut buffers = Vec::new();
    for buffer in &root.buffers {
        buffers.push(match &buffer.uri {
            Some(uri) => read_uri(uri, FileRole::Buffer, sources)?,
            None => binary.clone(),
        });
    }
    let mut gltf = Gltf { root, json_bytes: json, buffers, images: Vec::new() };
    let images = undrawn_files.into_par_iter().enumerate().map(|(index, file)| match file {
        Some(path) => ImageData::File(path),
        None => match read_image(&gltf, index, sources) {
            Ok(bytes) => ImageData::Bytes(bytes),
            Err(error) => ImageData::Unreadable(format!("{error:#}")),
        },
    });
    gltf.images = images.collect();
    shorten_data_uris(&mut gltf.root);
    Ok(Import::Gltf(gltf.into()))
}

struct Chunks {
    json: Bytes,
    /// Empty unless the file is a GLB.
    binary: Bytes,
}

impl Chunks {
    fn of(file: Bytes) -> Result<Self> {
        if !file.starts_with(b"glTF") {
            return Ok(Self { json: file, binary: Bytes::default() });
        }
        const CUT_SHORT: &str = "the file is cut short";
        let word = |at: usize| Some(u32::from_le_bytes(*file.get(at..)?.first_chunk()?) as usize);
        let version = word(4).context(CUT_SHORT)?;
        ensure!(version == 2, "it is glTF {version}, and softbox reads glTF 2");
        let chunk = |at: usize| file.part(at + 8, word(at)?);
        let json = chunk(12).context(CUT_SHORT)?;
        let next = 20 + json.len();
        let has_binary = file.get(next + 4..next + 8) == Some(b"BIN\0");
        Ok(Self { json, binary: if has_binary { chunk(next).context(CUT_SHORT)? } else { Bytes::default() } })
    }
}

fn check_version(root: &Root) -> Result<()> {
    let version = &root.asset.version;
    ensure!(!version.is_empty(), "it is not glTF: it has no asset version");
    ensure!(version.starts_with("2."), "it is glTF {version}, and softbox reads glTF 2.0");
    if let Some(least) = root.asset.min_version.as_ref().filter(|least| *least != "2.0") {
        bail!("it needs glTF {least}, and softbox reads glTF 2.0");
    }
    let is_unknown = |name: &&str| !KNOWN_EXTENSIONS.iter().any(|known| name.starts_with(known));
    let unknown: Vec<_> = root.extensions_required.iter().map(String::as_str).filter(is_unknown).collect();
    ensure!(unknown.is_empty(), "it requires {}, which softbox does not read", unknown.join(" and "));
    Ok(())
}

/// The file that a URI names, unless it is a data URI.
fn path_of(uri: &str) -> Option<Cow<'_, str>> {
    (!uri.starts_with("data:")).then(|| percent_encoding::percent_decode_str(uri).decode_utf8_lossy())
}

fn read_uri(uri: &str, role: FileRole, sources: &dyn Sources) -> Result<Bytes> {
    if let Some(path) = path_of(uri) {
        return Ok(sources.read(&path, role).with_context(|| format!("cannot read `{path}`"))?.into());
    }
    let encoded = uri.split_once(',').map_or("", |(_, encoded)| encoded);
    let engine = base64::engine::general_purpose::STANDARD_NO_PAD;
    Ok(engine.decode(encoded.trim_end_matches('=')).context("a data URI is not valid base64")?.into())
}

fn read_image(gltf: &Gltf, index: usize, sources: &dyn Sources) -> Result<Bytes> {
    let image = &gltf.root.images[index];
    match &image.uri {
        Some(uri) => read_uri(uri, FileRole::Image, sources),
        None => gltf.stored_view(image.buffer_view.with_context(|| format!("image {index} has no data"))?),
    }
}

/// Their data has been decoded, and would otherwise be kept once more.
fn shorten_data_uris(root: &mut Root) {
    let of_buffers = root.buffers.iter_mut().map(|buffer| &mut buffer.uri);
    let of_images = root.images.iter_mut().map(|image| &mut image.uri);
    for uri in of_buffers.chain(of_images).flatten() {
        if uri.starts_with("data:")
            && let Some(comma) = uri.find(',')
        {
            *uri = uri[..=comma].to_owned();
        }
    }
}
