use std::{
    hash::{Hash, Hasher},
    ops::{Deref, Range},
    sync::Arc,
};

/// A file's bytes, or a part of them. Clones and parts share one allocation.
///
/// ```
/// let file = softbox_import::Bytes::from(vec![1, 2, 3, 4]);
/// let part = file.part(1, 2).unwrap();
/// assert_eq!(*part, [2, 3]);
/// assert_eq!(part.as_ptr(), file[1..].as_ptr());
/// assert!(part.part(1, 2).is_none());
/// ```
#[derive(Clone, Default)]
pub struct Bytes {
    // An `Arc<[u8]>` would copy the file once more.
    whole: Arc<Vec<u8>>,
    range: Range<usize>,
}

impl Bytes {
    /// None if it runs past the end.
    pub fn part(&self, offset: usize, length: usize) -> Option<Self> {
        self.get(offset..)?.get(..length)?;
        let start = self.range.start + offset;
        Some(Self { whole: self.whole.clone(), range: start..start + length })
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), whole: Arc::new(bytes) }
    }
}

impl Deref for Bytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.whole[self.range.clone()]
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Bytes {}

impl Hash for Bytes {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}
