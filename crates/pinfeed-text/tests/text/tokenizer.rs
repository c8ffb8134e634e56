//! Tokenising.

use pinfeed_text::{Tokenize, Tokenizer};
use serde_json::{Value, json};

use super::*;

/// It starts each text with `<s>`, and would cut it to 2 tokens and pad it to 9.
fn described() -> Value {
    let (start, text) = (
        json!({"SpecialToken": {"id": "<s>", "type_id": 0}}),
        json!({"Sequence": {"id": "A", "type_id": 0}}),
    );
    json!({
        "version": "1.0",
        "truncation": {"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0},
        "padding": {"strategy": {"Fixed": 9}, "direction": "Right", "pad_to_multiple_of": null, "pad_id": 0, "pad_type_id": 0, "pad_token": "?"},
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [start, text],
            "pair": [start, text, {"Sequence": {"id": "B", "type_id": 0}}],
            "special_tokens": {"<s>": {"id": "<s>", "ids": [1], "tokens": ["<s>"]}},
        },
        "decoder": null,
        "model": {"type": "WordLevel", "vocab": {"?": 0, "<s>": 1, "a": 2, "b": 3, "c": 4}, "unk_token": "?"},
    })
}

fn tokenizer(text: impl ToString) -> Result<Tokenizer> {
    Tokenizer::open(write(&tempdir().unwrap(), "tokenizer.json", text.to_string()))
}

#[test]
fn texts_and_pairs_are_never_cut_or_padded() {
    let tokenizer = tokenizer(described()).unwrap().eos(7);
    let texts = Lanes::from_dataset(vec![String::from("A b zebra c"), String::new()]);
    let documents = in_order(Ok(texts.tokenize(&tokenizer))).unwrap();
    assert_eq!((documents[0].tokens(), documents[1].tokens()), (&[1, 2, 3, 0, 4, 7][..], &[1, 7][..]));
    let pairs = Lanes::from_dataset(vec![(String::from("a b"), String::from("c"))]);
    let pair = &in_order(Ok(pairs.tokenize(&tokenizer))).unwrap()[0];
    assert_eq!((pair.tokens(), pair.prompt_len()), (&[1, 2, 3, 4, 7][..], 3));
    assert_eq!((tokenizer.id_of("c"), tokenizer.vocabulary_size()), (Some(4), 5));
    assert_eq!(tokenizer.add_special_tokens(false).encode("c").unwrap().tokens(), [4, 7]);
}

#[test]
fn a_state_of_another_tokenizer_is_refused() {
    let build = |tokenizer: &Tokenizer, state| {
        loader(Lanes::from_dataset(texts(3)).tokenize(tokenizer), 1, OnFault::Fail, state)
    };
    let (ours, other) =
        (tokenizer(described()).unwrap(), tokenizer(described().to_string().replace("\"c\"", "\"d\"")));
    let state = build(&ours, None).unwrap().state();
    for other in [other.unwrap(), ours.eos(1)] {
        assert!(build(&other, Some(state.clone())).unwrap_err().to_string().contains("another tokenizer"));
    }
}

#[test]
fn a_file_that_is_no_tokenizer_or_draws_lots_is_refused() {
    let mut dropout = described();
    dropout["model"] = json!({"type": "BPE", "dropout": 0.1, "vocab": {"a": 0}, "merges": []});
    for (text, cause) in [
        (dropout.to_string(), "`dropout`"),
        ("{\"model_max_length\": 1024}".into(), "not a tokenizer.json"),
        ("{\"model\": {\"type\": \"New\"}}".into(), "not a tokenizer.json"),
        ("version https://git-lfs.github.com/spec/v1".into(), "Git LFS"),
    ] {
        let error = tokenizer(text).unwrap_err().to_string();
        assert!(error.contains("tokenizer.json: ") && error.contains(cause), "{error}");
    }
}
