use std::borrow::Cow;

use softbox_scene::MAX_ENTITIES;
use toml_parser::{Source, lexer::TokenKind};

/// One `[[entity]]` with its sub-tables and the comments above it, or a run of anything else.
#[derive(Debug, PartialEq)]
pub struct Block<'a> {
    /// Otherwise it holds settings.
    pub is_entity: bool,
    /// With its comments.
    pub text: Cow<'a, str>,
}

#[derive(PartialEq)]
enum Header {
    Entity,
    PartOfEntity,
    Other,
}

/// The first block is never an entity, and may be empty.
pub fn split(text: &str) -> Vec<Block<'_>> {
    let blocks = split_at_headers(text);
    match with_entities_as_tables(&blocks) {
        Some(text) => {
            let blocks = split_at_headers(&text).into_iter();
            blocks.map(|block| Block { text: block.text.into_owned().into(), ..block }).collect()
        }
        None => blocks,
    }
}

/// Whether the blocks of a text, one after another, are not that text.
pub(super) fn is_rearranged(text: &str, blocks: &[Block]) -> bool {
    blocks.iter().try_fold(text, |rest, block| rest.strip_prefix(&*block.text)) != Some("")
}

/// Refuses a scene with too many entities, before any of them is read.
pub fn check_entity_count(text: &str) -> anyhow::Result<()> {
    // Each begins with one of these, and counting them is far quicker than splitting.
    let starts = match text.matches("[[").count() {
        0 => text.matches('{').count(),
        headers => headers,
    };
    let fits = starts <= MAX_ENTITIES || split(text).iter().filter(|block| block.is_entity).count() <= MAX_ENTITIES;
    anyhow::ensure!(fits, "it has more than {MAX_ENTITIES} entities");
    Ok(())
}

fn split_at_headers(text: &str) -> Vec<Block<'_>> {
    let mut blocks = vec![Block { is_entity: false, text: Cow::Borrowed("") }];
    let (mut start, mut owner) = (0, 0);
    for (at, header) in headers(text).into_iter().map(|(at, header)| (at, Some(header))).chain([(text.len(), None)]) {
        let (last, last_entity) = (blocks.len() - 1, blocks.iter().rposition(|block| block.is_entity));
        let next_owner = match header {
            // TOML lets an entity's sub-table follow some other table. It moves up to its entity.
            Some(Header::PartOfEntity) if last_entity.is_some() => last_entity,
            Some(Header::PartOfEntity | Header::Other) if !blocks[last].is_entity => Some(last),
            _ => None,
        };
        if next_owner == Some(owner) {
            continue;
        }
        match &mut blocks[owner].text {
            Cow::Borrowed("") => blocks[owner].text = text[start..at].into(),
            earlier => earlier.to_mut().push_str(&text[start..at]),
        }
        if next_owner.is_none() && header.is_some() {
            blocks.push(Block { is_entity: header == Some(Header::Entity), text: Cow::Borrowed("") });
        }
        (start, owner) = (at, next_owner.unwrap_or(blocks.len() - 1));
    }
    blocks
}

/// Each table header, with where the comments directly above it and the blank lines above those begin.
fn headers(text: &str) -> Vec<(usize, Header)> {
    let mut headers = Vec::new();
    let (mut depth, mut line_start, mut lead_start) = (0_usize, 0, 0);
    let (mut first_on_line, mut after_comment) = (None, false);
    for token in Source::new(text).lex() {
        match token.kind() {
            TokenKind::Whitespace => continue,
            TokenKind::Newline => {
                let end = token.span().end();
                match first_on_line.take() {
                    None if after_comment => (lead_start, after_comment) = (line_start, false),
                    None => {}
                    // The comment that opens a file is about the file.
                    Some(TokenKind::Comment) if lead_start == line_start && headers.is_empty() => lead_start = end,
                    Some(TokenKind::Comment) => after_comment = true,
                    Some(_) => (lead_start, after_comment) = (end, false),
                }
                line_start = end;
                continue;
            }
            TokenKind::LeftSquareBracket
                if first_on_line.is_none() && (depth == 0 || is_no_list(&text[token.span().start()..])) =>
            {
                headers.push((lead_start, header_at(&text[token.span().start()..])));
                depth = 1;
            }
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => depth += 1,
            TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket => depth = depth.saturating_sub(1),
            _ => {}
        }
        first_on_line.get_or_insert(token.kind());
    }
    headers
}

/// No list starts with one of these bare words. So a bracket that was left open spoils only its own block.
fn is_no_list(text: &str) -> bool {
    ["[[entity", "[entity.", "[environment", "[materials"].iter().any(|header| text.starts_with(header))
}

/// The innermost bracket that is left open.
pub(super) fn unclosed_bracket(text: &str) -> Option<std::ops::Range<usize>> {
    let mut open = Vec::new();
    for token in Source::new(text).lex() {
        match token.kind() {
            TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket => open.push(token),
            TokenKind::RightSquareBracket => _ = open.pop_if(|last| last.kind() == TokenKind::LeftSquareBracket),
            TokenKind::RightCurlyBracket
                if open.pop_if(|last| last.kind() == TokenKind::LeftCurlyBracket).is_none() =>
            {
                break;
            }
            _ => {}
        }
    }
    open.last().map(|token| token.span().start()..token.span().end())
}

fn header_at(text: &str) -> Header {
    let inside = text.trim_start_matches(['[', ' ', '\t']);
    let rest = ["entity", "\"entity\"", "'entity'"].iter().find_map(|key| inside.strip_prefix(key));
    match rest.and_then(|rest| rest.trim_start_matches([' ', '\t']).chars().next()) {
        Some(']') if text.starts_with("[[") => Header::Entity,
        Some('.') => Header::PartOfEntity,
        _ => Header::Other,
    }
}

/// Programs often write `entity = [{ … }]`, which means the same as a table for each.
fn with_entities_as_tables(blocks: &[Block]) -> Option<String> {
    let [only] = blocks else { return None };
    let text = &*only.text;
    if !text.contains("entity") {
        return None;
    }
    let parsed = toml_edit::Document::parse(text).ok()?;
    let list = parsed.get("entity")?.as_array()?;
    let ends: Vec<_> = list.iter().map(|entity| Some(entity.span()?.end)).collect::<Option<_>>()?;
    let (key, _) = parsed.get_key_value("entity")?;
    let mut start = key.leaf_decor().prefix().and_then(|above| above.span()).or(key.span())?.start;
    let list_end = end_of_line(text, list.span()?.end, text.len());

    let mut document = parsed.into_mut();
    let tables = document.remove("entity")?.into_array_of_tables().ok()?;
    let mut converted = document.to_string();
    for (index, table) in tables.into_iter().enumerate() {
        let end = ends.get(index + 1).map_or(list_end, |&next_end| end_of_line(text, ends[index], next_end));
        let mut entity = toml_edit::DocumentMut::new();
        entity.insert("entity", toml_edit::ArrayOfTables::from_iter([table]).into());
        let entity = entity.to_string();
        // The conversion drops the comments between values, so those go above the header.
        let kept: foldhash::HashSet<_> = comments(&entity).collect();
        converted.push('\n');
        for comment in comments(&text[start..end]).filter(|comment| !kept.contains(comment)) {
            converted += comment;
            converted.push('\n');
        }
        converted += &entity;
        start = end;
    }
    Some(converted)
}

/// Goes on from the end of a value over a comma and a comment on the same line, but not past `limit`.
fn end_of_line(text: &str, from: usize, limit: usize) -> usize {
    let is_filler = |kind| matches!(kind, TokenKind::Whitespace | TokenKind::Comma | TokenKind::Comment);
    let filler = Source::new(&text[from..limit]).lex().take_while(|token| is_filler(token.kind()));
    from + filler.last().map_or(0, |token| token.span().end())
}

fn comments(text: &str) -> impl Iterator<Item = &str> {
    let tokens = Source::new(text).lex().filter(|token| token.kind() == TokenKind::Comment);
    tokens.map(|token| &text[token.span().start()..token.span().end()])
}
