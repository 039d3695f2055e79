//! Wavefront OBJ with MTL.

use crate::Bytes;

/// An OBJ file and its material libraries.
pub struct Obj {
    /// The OBJ file itself, which is smaller than its vertices and faces are once parsed.
    pub text: Bytes,
    /// One for each distinct `mtllib` statement.
    pub libraries: Vec<Library>,
    /// What follows each distinct `usemtl`, in order, after the empty name of faces that have no material.
    pub material_names: Vec<String>,
}

/// What one `mtllib` statement names.
pub struct Library {
    /// What follows the keyword.
    pub name: String,
    /// All of its materials, used or not, or why it could not be read.
    pub materials: Result<Vec<Material>, String>,
}

/// A `newmtl`, and all that follows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// What follows the keyword.
    pub name: String,
    /// The folder that its maps' paths start from: the library's, from the model's, with its final slash.
    pub folder: String,
    /// In order, including those that softbox does not know.
    pub statements: Vec<Statement>,
}

/// One line of a material.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    /// Its line in the library, from 1.
    pub line: usize,
    /// As it is written, such as `map_Kd`.
    pub keyword: String,
    /// The rest of the line.
    pub arguments: String,
}

impl Material {
    /// The arguments of its last statement with this keyword, in any letter case.
    pub fn get(&self, keyword: &str) -> Option<&str> {
        let statement = self.statements.iter().rfind(|statement| statement.keyword.eq_ignore_ascii_case(keyword))?;
        Some(&statement.arguments)
    }
}
