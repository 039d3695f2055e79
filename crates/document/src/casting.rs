//! Giving the player or a character a model.

use anyhow::Result;
use softbox_scene::{AssetPath, Model, Name, Player, PlayerView, Solid};

use crate::{Key, Session};

impl Session {
    /// Gives the player or a character a model, and selects it. One that had none loses the solid called Body that
    /// stood in for it, and a player is then seen from behind.
    pub fn cast_as(&mut self, key: Key, path: &AssetPath) -> Result<()> {
        self.edit(format!("Give {} a model", self.document.label(key)), |transaction| {
            transaction.put(key, &["model", "path"], Some(path.as_str().into()))?;
            if transaction.document.get::<Model>(key).is_some() {
                return Ok(Some(vec![key]));
            }
            if transaction.document.get::<Player>(key).is_some_and(|player| player.view == PlayerView::First) {
                transaction.put(key, &["player", "view"], Some("third".into()))?;
            }
            for child in transaction.document.children(key) {
                let document = &transaction.document;
                let is_body = document.get::<Name>(child).is_some_and(|name| name.as_str() == "Body");
                if is_body && document.get::<Solid>(child).is_some() && document.children(child).is_empty() {
                    transaction.remove(child)?;
                }
            }
            Ok(Some(vec![key]))
        })
    }
}
