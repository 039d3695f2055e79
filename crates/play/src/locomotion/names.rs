//! Tells from a clip's name what it shows.

/// For each gait, the phrases that name it, the best first.
pub const IDLE: &[&str] = &["idle", "stand", "standing"];
pub const WALK: &[&str] = &["walk", "walking"];
pub const RUN: &[&str] = &["run", "running", "sprint", "sprinting", "jog", "gallop"];
/// A jump leaves the ground at once, so a clip that begins with a crouch is second best.
pub const JUMP: &[&str] = &["jump idle", "jump loop", "jump", "jumping"];
pub const FALL: &[&str] = &["fall", "falling", "jump idle", "jump loop"];

/// Words that make a clip unfit for going forward.
const OTHER_WAYS: &[&str] = &["back", "backward", "backwards", "left", "right", "strafe", "land", "death", "die"];

/// In lower case. Exporters put the armature's name and a bar before the clip's.
pub fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for letter in name.rsplit('|').next().unwrap_or(name).chars() {
        if follows_lower_case && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphabetic() { letter } else { ' ' });
        follows_lower_case = letter.is_lowercase();
    }
    spaced.to_lowercase().split_whitespace().map(String::from).collect()
}

/// The name that has one of the phrases and the least besides. A letter or a number only tells variants apart.
pub fn best<'a>(names: impl Iterator<Item = &'a str>, phrases: &[&str]) -> Option<&'a str> {
    let score = |name: &str| {
        let mut words = words_of(name);
        words.retain(|word| word.len() > 1);
        if words.iter().any(|word| OTHER_WAYS.contains(&word.as_str())) {
            return None;
        }
        let has = |phrase: &&str| phrase.split(' ').all(|wanted| words.iter().any(|word| word == wanted));
        let rank = phrases.iter().position(has)?;
        Some([words.len() - phrases[rank].split(' ').count(), rank])
    };
    names.filter_map(|name| Some((score(name)?, name))).min_by_key(|&(score, _)| score).map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(names: &str) -> [Option<&str>; 5] {
        [IDLE, WALK, RUN, JUMP, FALL].map(|phrases| best(names.split(' '), phrases))
    }

    #[test]
    fn the_names_of_common_kits_are_understood() {
        let kay_kit = "2H_Melee_Idle Idle Jump_Full_Long Jump_Idle Jump_Land Jump_Start Running_A Running_B \
            Running_Strafe_Left Walking_Backwards Walking_A Walking_B";
        assert_eq!(found(kay_kit), ["Idle", "Walking_A", "Running_A", "Jump_Idle", "Jump_Idle"].map(Some));
        assert_eq!(found("static idle walk sprint jump fall"), ["idle", "walk", "sprint", "jump", "fall"].map(Some));
        assert_eq!(
            found("Rig|RunBack Rig|FastRun Rig|WalkCycle01 Trunk"),
            [None, Some("Rig|WalkCycle01"), Some("Rig|FastRun"), None, None]
        );
    }
}
