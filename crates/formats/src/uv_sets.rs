/// The distinct ways in which a material's textures lie. Each is baked into one set of a surface's coordinates.
pub struct UvSets<Mapping>(Vec<Mapping>);

impl<Mapping> Default for UvSets<Mapping> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Mapping: PartialEq> UvSets<Mapping> {
    /// A new one is added. The base colour's texture uses set 0, so it must be asked for first.
    pub fn number_of(&mut self, mapping: Mapping) -> u8 {
        if !self.0.contains(&mapping) {
            self.0.push(mapping);
            return self.0.len() as u8 - 1;
        }
        self.0.iter().take_while(|known| **known != mapping).count() as u8
    }

    /// In the order of their numbers.
    pub fn mappings(&self) -> &[Mapping] {
        &self.0
    }
}
