use std::collections::BTreeMap;

/// Something that a model's file has and the model does not, so that no export can have it either.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unread {
    /// A clip of animation.
    AnimationClip,
    /// A skeleton's hold on a mesh.
    Skin,
    /// A blend shape.
    MorphTarget,
    /// A scene of a glTF file other than its default one.
    OtherScene,
    /// A node that the file makes invisible.
    HiddenNode,
    /// A texture, by what it gives, such as "displacement".
    Map(&'static str),
    /// A use of the glTF extension of this name.
    Extension(String),
    /// An array of values that a primitive has for its vertices, by its glTF name.
    Attribute(String),
    /// The `extras` of anything but a node.
    Extras,
    /// The file's copyright notice.
    Copyright,
}

/// How many of each a file has.
#[derive(Default)]
pub struct UnreadCounts(BTreeMap<Unread, usize>);

impl UnreadCounts {
    /// Counts more of a kind.
    pub fn add(&mut self, what: Unread, count: usize) {
        if count > 0 {
            *self.0.entry(what).or_default() += count;
        }
    }

    /// Each kind that there is any of, and how many.
    pub fn iter(&self) -> impl Iterator<Item = (&Unread, usize)> {
        self.0.iter().map(|(what, &count)| (what, count))
    }
}
