//! Shares values between all that would build the same one.

use std::sync::{Arc, Weak};

use foldhash::HashMap;
use rayon::prelude::*;

/// Everything that a value is built from, spelled out as bytes.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct ContentKey(Vec<u8>);

impl ContentKey {
    pub fn add_count(&mut self, count: usize) {
        self.0.extend(count.to_le_bytes());
    }

    pub fn add_flag(&mut self, flag: bool) {
        self.0.push(flag.into());
    }

    /// Callers add a count first where the number of them varies.
    pub fn add_numbers(&mut self, numbers: &[f64]) {
        for number in numbers {
            // Adding zero turns −0 into 0.
            self.0.extend((number + 0.0).to_le_bytes());
        }
    }

    pub fn add_text(&mut self, text: &str) {
        self.add_count(text.len());
        self.0.extend(text.as_bytes());
    }
}

/// It keeps nothing alive: a value goes when its last user does.
pub(crate) struct ContentCache<T> {
    values: HashMap<ContentKey, Weak<T>>,
    /// How many there were when those that are gone were last swept out.
    swept_len: usize,
}

impl<T> Default for ContentCache<T> {
    fn default() -> Self {
        Self { values: HashMap::default(), swept_len: 0 }
    }
}

impl<T: Send + Sync> ContentCache<T> {
    /// The value for each key. The missing ones are built once each, in parallel, from the index of their key.
    pub fn get_all<E: Clone + Send>(
        &mut self,
        keys: &[ContentKey],
        build: impl Fn(usize) -> Result<T, E> + Sync,
    ) -> Vec<Result<Arc<T>, E>> {
        let mut first_uses = HashMap::default();
        for (index, key) in keys.iter().enumerate() {
            first_uses.entry(key).or_insert(index);
        }
        let get = |(key, index)| match self.values.get(key).and_then(Weak::upgrade) {
            Some(value) => (key, Ok(value)),
            None => (key, build(index).map(Arc::new)),
        };
        let found: HashMap<&ContentKey, _> = Vec::from_iter(first_uses).into_par_iter().map(get).collect();
        for (&key, value) in &found {
            if let Ok(value) = value {
                self.values.insert(key.clone(), Arc::downgrade(value));
            }
        }
        if self.values.len() > self.swept_len * 2 {
            self.values.retain(|_, value| value.strong_count() > 0);
            self.swept_len = self.values.len();
        }
        keys.iter().map(|key| found[key].clone()).collect()
    }
}
