use super::*;

/// Both sides of each power of two and of ten that a conversion may stumble on, and random numbers.
fn samples() -> Vec<BigUint> {
    let rng = &mut Rng::with_seed(1);
    let powers = (0..200).map(two_to).chain((0..80).map(|digits| BigUint::from(10u8).pow(digits)));
    let edges = powers.flat_map(|power| [&power - 1u8, power]);
    edges.chain([999, 2048, 65_536].map(|bits| random(rng, bits))).collect()
}

#[test]
fn numbers_keep_their_length() {
    for len in 0..20 {
        let bytes: Vec<u8> = (0..len).collect();
        let (number, mut wide) = (Number::from_be_bytes(&bytes).unwrap(), [9; 24]);
        assert_eq!(number.clone().to_be_bytes(), bytes);
        number.write_be_bytes(&mut wide).unwrap();
        assert_eq!(wide[..], [vec![0; 24 - bytes.len()], bytes.clone()].concat());
        assert_eq!(Number::from_be_bytes(&wide).unwrap(), number);

        let reversed: Vec<u8> = (0..len).rev().collect();
        assert_eq!(number.to_le_bytes(), reversed);
        assert_eq!(Number::from_le_bytes(&reversed).unwrap().to_be_bytes(), bytes);
        number.write_le_bytes(&mut wide).unwrap();
        assert_eq!(wide[..], [reversed, vec![0; 24 - bytes.len()]].concat());
    }
    assert_eq!(Number::from(1).write_be_bytes(&mut [0; 7]), Err(Error::OutputTooShort));
    assert_eq!(Number::from(1).write_le_bytes(&mut [0; 7]), Err(Error::OutputTooShort));
    assert_ne!(Number::from(1), Number::from_be_bytes(&[1, 0, 0, 0, 0, 0, 0, 0, 1]).unwrap());
}

#[test]
fn resizing_never_changes_the_value() {
    for (bit, len) in (0..200).flat_map(|bit| (0..30).map(move |len| (bit, len))) {
        let number = ours(&two_to(bit));
        let resized = number.resized(len).map(|resized| (resized.byte_len(), resized));
        assert_eq!(resized, if bit < 8 * len { Ok((len, number)) } else { Err(Error::NumberTooLarge) });
    }
    assert_eq!(Number::from(0).resized(0).unwrap().byte_len(), 0);
    assert_eq!(Number::from(0).resized(usize::MAX), Err(Error::OutOfMemory));
}

#[test]
fn text_round_trips() {
    macro_rules! texts {
        ($x:expr) => {
            format!("{0} {0:x} {0:X} {0:#x} {0:>30} {0:#030x}", $x)
        };
    }
    for value in samples() {
        let number = ours(&value);
        assert_eq!(texts!(number), texts!(value));
        assert_eq!(texts!(number.resized(number.byte_len() + 9).unwrap()), texts!(value));
        assert_is(value.to_string().parse(), &value);
        assert_is(format!("{value:#x}").parse(), &value);
        assert_is(Number::from_hex(&format!("{value:X}")), &value);
    }
    assert_eq!(texts!(Number::from_be_bytes(&[]).unwrap()), texts!(0));
    assert_eq!(format!("{:?}", Number::from(497)), "Number { .. }");
}

#[test]
fn text_as_people_write_it() {
    for text in ["497", "0497", " 497\r\n", "\u{feff}497\n\n", "\u{a0}\t0x1f1 ", "0X01F1"] {
        assert_eq!(text.parse(), Ok(Number::from(497)), "{text:?}");
    }
    assert_eq!(Number::from_hex(" 0x0001f1\n").unwrap().to_be_bytes(), [0, 1, 0xf1]);
    assert_eq!(["00", "255", "00001"].map(|text| text.parse::<Number>().unwrap().byte_len()), [1, 2, 3]);
    for text in ["", " ", "0x", "1f1", "-1", "4 97", "4\n97", "1,000", "1.0", "0x0x1", "٣4", "4\0", "4é"] {
        assert_eq!(text.parse::<Number>(), Err(Error::InvalidDigit), "{text:?}");
    }
    for c in '\0'..='\u{ff}' {
        assert_eq!(format!("1{c}1").parse::<Number>().is_ok(), c.is_ascii_digit(), "{c:?}");
        assert_eq!(Number::from_hex(&format!("1{c}1")).is_ok(), c.is_ascii_hexdigit(), "{c:?}");
    }
}

#[test]
#[cfg(feature = "num-bigint")]
fn both_versions_of_num_bigint_round_trip() {
    for value in samples() {
        let (number, newer) = (ours(&value), num_bigint_05::BigUint::from_bytes_be(&value.to_bytes_be()));
        assert!(Number::from(&value) == number && Number::from(&newer) == number);
        assert_eq!(((&number).into(), (&number).into()), (value, newer));
    }
}

#[test]
#[cfg(feature = "crypto-bigint")]
fn crypto_bigint_round_trips() {
    use crypto_bigint::{BoxedUint, U128};
    for value in samples() {
        let (number, boxed) = (ours(&value), BoxedUint::from_be_slice_vartime(&value.to_bytes_be()));
        assert_eq!(BoxedUint::from(&number), boxed);
        assert_eq!(Number::from(&boxed).to_be_bytes(), *boxed.to_be_bytes());
        let fixed = u128::try_from(&value).map(U128::from).map_err(|_| Error::NumberTooLarge);
        assert_eq!(U128::try_from(&number.resized(9000).unwrap()), fixed);
        if let Ok(fixed) = fixed {
            assert_eq!(Number::from(&fixed).to_be_bytes(), number.resized(16).unwrap().to_be_bytes());
        }
    }
    assert_eq!(BoxedUint::from(&Number::from_be_bytes(&[]).unwrap()), BoxedUint::zero());
}

#[test]
#[cfg(feature = "rug")]
fn rug_round_trips() {
    for value in samples() {
        let integer: rug::Integer = value.to_string().parse().unwrap();
        assert_is(Number::try_from(&integer), &value);
        assert_eq!(rug::Integer::from(&ours(&value)), integer);
    }
    assert_eq!(Number::try_from(&rug::Integer::from(-1)), Err(Error::NegativeNumber));
}
