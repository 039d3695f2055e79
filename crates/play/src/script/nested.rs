//! The fields of components that are tables, such as `mover.points` and `solid.faces`.
//!
//! Scripts get an ordinary table, so that `table.insert` and `ipairs` work on it. It is brought up to date before the
//! machine runs, and what the script has changed in it is written back afterwards.

use std::collections::BTreeMap;

use mlua::{Error, Lua, Result, Value};

use super::{
    api::{Place, calling, with_world},
    component::ComponentHandle,
    data::{Data, Reader},
    entity::is_present,
    values::field_of,
};

/// Far more than any field takes.
const MAX_FIELD_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldId {
    pub component: ComponentHandle,
    pub name: &'static str,
}

pub struct NestedTable {
    table: Value,
    /// What the table held when it last agreed with the component.
    content: Data,
    /// Where it was last asked for, which a fault in it is reported with.
    place: Place,
}

pub type NestedTables = BTreeMap<FieldId, NestedTable>;

fn content_of(table: &Value) -> Result<Data> {
    Reader::new(MAX_FIELD_BYTES).read(table)
}

/// The value of a field that holds `content`.
pub fn get(lua: &Lua, field: FieldId, content: Data) -> Result<Value> {
    if !matches!(content, Data::Table(_)) {
        return content.to_lua(lua);
    }
    let place = Place::of_caller(lua);
    if let Some(known) = calling(lua).nested.get_mut(&field) {
        known.place = place;
        return Ok(known.table.clone());
    }
    let table = content.to_lua(lua)?;
    calling(lua).nested.insert(field, NestedTable { table: table.clone(), content, place });
    Ok(table)
}

/// A field has been set whole. A table that stood for it before is now only a table, unless it is the new value.
pub fn assigned(lua: &Lua, component: ComponentHandle, name: &str, value: &Value) -> Result<()> {
    let nested = &mut calling(lua).nested;
    let Some(field) = fields_in(nested, component).find(|field| field.name == name) else { return Ok(()) };
    match nested.get_mut(&field) {
        Some(known) if known.table == *value => known.content = content_of(value)?,
        _ => _ = nested.remove(&field),
    }
    Ok(())
}

/// The component has been removed.
pub fn forget(lua: &Lua, component: ComponentHandle) {
    let nested = &mut calling(lua).nested;
    for field in fields_in(nested, component).collect::<Vec<_>>() {
        nested.remove(&field);
    }
}

fn fields_in(nested: &NestedTables, component: ComponentHandle) -> impl Iterator<Item = FieldId> {
    let from_first = nested.range(FieldId { component, name: "" }..).map(|(&field, _)| field);
    from_first.take_while(move |field| field.component == component)
}

/// Gives the tables what others have changed in the components.
pub fn update(lua: &Lua) -> Result<()> {
    let tables = std::mem::take(&mut calling(lua).nested);
    for (field, mut known) in tables {
        let content = with_world(lua, |world| {
            let component = field.component.value(world).filter(|_| is_present(world, field.component.entity))?;
            field_of("", component, field.name).ok()
        });
        if let Some((_, content @ Data::Table(_))) = content {
            content.update_lua(lua, &mut known.table, &known.content)?;
            known.content = content;
            calling(lua).nested.insert(field, known);
        } else if let Value::Table(table) = known.table {
            // The field is gone, so setting anything in its table is an error.
            table.set_readonly(true);
        }
    }
    Ok(())
}

/// Sets the fields whose tables have been changed, and returns what went wrong.
pub fn write_back(lua: &Lua) -> Vec<(Place, Error)> {
    let mut tables = std::mem::take(&mut calling(lua).nested);
    let mut faults = Vec::new();
    for (field, known) in &mut tables {
        if let Err(error) = write_one(lua, *field, known) {
            faults.push((known.place, error));
        }
    }
    calling(lua).nested = tables;
    faults
}

fn write_one(lua: &Lua, field: FieldId, known: &mut NestedTable) -> Result<()> {
    let content = content_of(&known.table)?;
    if content == known.content {
        return Ok(());
    }
    known.content = content;
    if !with_world(lua, |world| is_present(world, field.component.entity)) {
        return Ok(());
    }
    field.component.set(lua, field.name, &known.table, || known.place)
}
