//! What the figures mean for someone who must decide whether to enable powm.

use super::report::Figures;

/// Ratios closer to 1 than this factor are noise on a busy machine.
const NOISE: f64 = 1.05;

fn span(rows: &[&Figures]) -> String {
    let ratios = || rows.iter().map(|row| row.median_ratio);
    let [low, high] =
        [ratios().fold(f64::MAX, f64::min), ratios().fold(0.0, f64::max)].map(|x| format!("{x:.2}x"));
    if low == high { low } else { format!("{low} to {high}") }
}

/// Whether powm is faster in some row and slower in none, and the sentence that says so.
pub fn verdict(rows: &[Figures]) -> (bool, String) {
    let select = |keep: fn(&Figures) -> bool| rows.iter().filter(|row| keep(row)).collect::<Vec<_>>();
    let faster = select(|row| row.accelerated && row.median_ratio >= NOISE);
    let slower = select(|row| row.median_ratio <= 1.0 / NOISE);
    let names = slower.iter().map(|row| &*row.name).collect::<Vec<_>>().join(", ");
    let gain = format!("{} as fast as stock in {} of {} rows", span(&faster), faster.len(), rows.len());
    let sentence = match (faster.is_empty(), slower.is_empty()) {
        (false, true) => format!("Enable powm for this work: it is {gain}, and slower in none."),
        (false, false) => format!("It depends on your work: powm is {gain}, but slower in {names}."),
        (true, true) => "Leave powm off for this work: it is no faster than stock.".into(),
        (true, false) => format!("Leave powm off for this work: it is slower than stock in {names}."),
    };
    (!faster.is_empty() && slower.is_empty(), sentence)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(ratios: &[f64]) -> String {
        let row = |&ratio: &f64| Figures {
            name: format!("row{ratio}"),
            threads: 1,
            stock_us: ratio,
            powm_us: 1.0,
            best_ratio: ratio,
            median_ratio: ratio,
            accelerated: true,
        };
        let (is_faster, sentence) = verdict(&ratios.iter().map(row).collect::<Vec<_>>());
        assert_eq!(is_faster, sentence.starts_with("Enable"));
        sentence
    }

    #[test]
    fn a_loss_is_named_and_noise_is_no_gain() {
        assert_eq!(
            of(&[1.5, 0.98, 3.0]),
            "Enable powm for this work: it is 1.50x to 3.00x as fast as stock in 2 of 3 rows, and slower in none."
        );
        assert_eq!(
            of(&[2.0, 0.8]),
            "It depends on your work: powm is 2.00x as fast as stock in 1 of 2 rows, but slower in row0.8."
        );
        assert_eq!(of(&[1.03]), "Leave powm off for this work: it is no faster than stock.");
        assert_eq!(of(&[1.0, 0.5]), "Leave powm off for this work: it is slower than stock in row0.5.");
    }
}
