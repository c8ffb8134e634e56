use pinfeed::ManifestOptions;
use pinfeed_files::NumberTable;

use super::*;

fn open_with(text: impl AsRef<[u8]>, options: ManifestOptions) -> pinfeed::Result<NumberTable> {
    options.open_numbers(file_with("table.csv", text).1)
}

fn open(text: impl AsRef<[u8]>) -> pinfeed::Result<NumberTable> {
    open_with(text, ManifestOptions::new())
}

/// With -1 for what is missing.
fn values(table: &NumberTable) -> pinfeed::Result<Vec<f32>> {
    table.fill_missing(&[-1.0])?.to_array()?.to_vec()
}

#[test]
fn a_table_loads_however_it_was_saved() {
    for text in [
        "id,a,b\nx,0.1,\ny,NA,1\n",
        "\u{feff}ID, a, b\r\n\"x, jr\", 0.1, NaN\r\ny, ?, true\r\n\r\n,,\r\n",
        "Sales\n\nid;a;b\nx;0,1;#N/A\ny;;1",
        "Sales,,\nid,a,b,\nx,1e-1,,\ny,null,1\n",
        "id\ta\tb\nx\t0.1\t\nid\ta\tb\ny\t\t1.0\n",
    ] {
        let table = open(text).unwrap().without(["id"]).unwrap();
        assert_eq!(table.names(), ["a", "b"], "{text:?}");
        assert_eq!(values(&table).unwrap(), [0.1, -1.0, -1.0, 1.0], "{text:?}");
        assert_eq!(table.present().unwrap().to_vec().unwrap(), [true, false, false, true]);
        let array = table.to_array::<f32>().unwrap();
        assert!(array.to_vec().unwrap()[1].is_nan() && array.data_warnings().is_empty(), "{text:?}");
    }
    assert_eq!(values(&open("a\n1.5\n2\n").unwrap()).unwrap(), [1.5, 2.0]);
}

#[test]
fn thousands_of_columns_keep_their_places() {
    let (height, width) = (300, 2000);
    let line = |cell: &dyn Fn(usize) -> String| Vec::from_iter((0..width).map(cell)).join(",") + "\n";
    let rows = (0..height).map(|row| line(&|column| (row * width + column).to_string()));
    let table = open(line(&|column| format!("g{column}")) + &String::from_iter(rows)).unwrap();
    let all = table.select(table.names()).unwrap().to_array::<i32>().unwrap();
    assert!(all.shape() == [height, width] && all.to_vec().unwrap().into_iter().eq(0..600_000));
    assert_eq!(
        *table.select(["g7", "G2"]).unwrap().to_array::<i64>().unwrap().load(1).unwrap().values(),
        [2007, 2002]
    );
    assert_eq!(table.column::<i64>("g3").unwrap().load(299).unwrap().item(), Some(598_003));
}

#[test]
fn a_column_is_filled_with_its_own_mean() {
    let table = open("a,b\n1,\n,10\n3,30\n").unwrap();
    let moments =
        pinfeed_core::Moments::per_column(Loader::builder(table.to_array::<f64>().unwrap())).unwrap();
    let filled = table.fill_missing(moments.mean()).unwrap();
    assert_eq!(filled.to_array::<i64>().unwrap().to_vec().unwrap(), [1, 20, 2, 10, 3, 30]);
    assert_eq!(filled.column::<f32>("b").unwrap().to_vec().unwrap(), [20.0, 10.0, 30.0]);
    assert_fails(table.fill_missing(&[0.0; 3]), &["1 value or 2"]);
}

#[test]
fn what_is_ambiguous_names_the_option_that_settles_it() {
    let headerless = ManifestOptions::new().has_header(false);
    assert_fails(open("1,2\n3,4\n"), &["line 1 has only numbers", "say with `has_header`", "`header_row`"]);
    assert_eq!(
        values(&open_with("1,2\n3,4\n", headerless).unwrap().without(["1"]).unwrap()).unwrap(),
        [2.0, 4.0]
    );
    assert_eq!(
        values(&open_with("1,2\n3,4\n", ManifestOptions::new().header_row(1)).unwrap()).unwrap(),
        [3.0, 4.0]
    );
    assert_fails(open_with("1,5;2,5\n", headerless), &["`delimiter`"]);
    assert_eq!(values(&open_with("1,5;2,5\n", headerless.delimiter(';')).unwrap()).unwrap(), [1.5, 2.5]);

    let german = "a;b\n1,250;1.000,5\nNA;2\n";
    assert_fails(values(&open(german).unwrap()), &["line 2", "\"1,250\" is ambiguous", "`decimal`"]);
    let table = open_with(german, ManifestOptions::new().decimal(',')).unwrap();
    assert_eq!(values(&table).unwrap(), [1.25, 1000.5, -1.0, 2.0]);

    let warnings = |text| open(text).unwrap().to_array::<f32>().unwrap().data_warnings().concat();
    assert_says(warnings("value\r\n1\r\n\r\n3\r\n"), &["line 3", "write NaN"]);
    assert_eq!(warnings("value\r\n1\r\n3\r\n\r\n\r\n"), "");

    let indexed = open(",a\n0,5\n1,6\n").unwrap();
    assert_fails(values(&indexed), &["no name", r#"`without([""])`"#]);
    assert_eq!(values(&indexed.without([""]).unwrap()).unwrap(), [5.0, 6.0]);
    let gapped = open("a,b\n1,2\n,\n3,4\n").unwrap().to_array::<f32>().unwrap();
    assert_says(gapped.data_warnings().concat(), &["table.csv", "line 3", "write NaN"]);
    let summed =
        open("id,a,b\nx,1,0.1\ny,2,0.2\nz,4,0.3\nTotal,7,0.6\n").unwrap().column::<f32>("a").unwrap();
    assert_says(summed.data_warnings().concat(), &["the last row is the sum"]);
}

#[test]
fn a_header_of_numbers_needs_a_word_and_takes_no_row_with_it() {
    let with_header = ManifestOptions::new().has_header(true);
    assert_eq!(values(&open_with("0,1\n1,0\n0,1\n", with_header).unwrap()).unwrap(), [1.0, 0.0, 0.0, 1.0]);
    assert_fails(open("1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n"), &["spaces", "`delimiter`", "`has_header`"]);

    let warnings = |options| {
        let table = open_with("5.1,3.5,setosa\n4.9,3.0,setosa\n", options).unwrap();
        table.column::<f32>("5.1").unwrap().data_warnings().concat()
    };
    assert_says(warnings(ManifestOptions::new()), &["line 1 is taken for the header", "`has_header`"]);
    assert_eq!(warnings(with_header), "");
}

#[test]
fn decimal_commas_are_no_delimiters_and_cast_doubt_on_points() {
    let german = ManifestOptions::new().decimal(',');
    for (text, has_header) in [
        ("1,5\n2,5", false),
        ("a\n1,5\n2,5", true),
        ("1,5;2,5", false),
        ("\"1,5\",\"2,5\"", false),
        ("a,b\n\"1,5\",\"2,5\"", true),
    ] {
        assert_eq!(
            values(&open_with(text, german.has_header(has_header)).unwrap()).unwrap(),
            [1.5, 2.5],
            "{text}"
        );
    }
    let first = |text, options| open_with(text, options).unwrap().column::<f32>("a").unwrap();
    let guessed = first("a;b\n1.250;3\n980;2,5\n", ManifestOptions::new());
    assert_says(
        guessed.data_warnings().concat(),
        &["\"1.250\" on line 2", "line 3 has \"2,5\"", "`decimal`"],
    );
    assert_eq!(first("a;b\n1.250;3\n980;2,5\n", german).to_vec().unwrap(), [1250.0, 980.0]);
    assert!(first("a;b\n1.250;2.5\n", ManifestOptions::new()).data_warnings().is_empty());
}

#[test]
fn commas_in_names_are_no_delimiters() {
    let german = ManifestOptions::new().decimal(',');
    for (text, options) in
        [("W, kg\tH, cm\n1.5\t2.5", ManifestOptions::new()), ("W, kg;H, cm\n1,5;2,5", german)]
    {
        let table = open_with(text, options).unwrap();
        assert_eq!(table.names(), ["W, kg", "H, cm"]);
        assert_eq!(values(&table).unwrap(), [1.5, 2.5]);
    }
    assert_fails(open_with("W, kg\n1,5\n", german), &["give the `delimiter`"]);
    assert_eq!(values(&open_with("a,b\n1,5\n", german.delimiter(',')).unwrap()).unwrap(), [1.0, 5.0]);
}

#[test]
fn a_tsv_of_one_column_is_not_split_at_a_comma() {
    let open = |text: &str, options: ManifestOptions| options.open_numbers(file_with("table.tsv", text).1);
    let options = ManifestOptions::new();
    for (text, options) in [
        ("W, kg\n70.5\n80", options),
        ("W, kg\n70,5\n80,0", options.decimal(',')),
        ("W, kg\n70,5\n80,0", options.delimiter('\t')),
    ] {
        let table = open(text, options).unwrap();
        assert_eq!(table.names(), ["W, kg"]);
        assert_eq!(values(&table).unwrap(), [70.5, 80.0]);
    }
    for text in ["W, kg\n70,5\n", "W, kg\n1,250\n"] {
        assert_fails(open(text, options), &["table.tsv", "give the `delimiter`"]);
    }
    for (text, options) in
        [("a,b\n1.0,5", options), ("a,b\n1,5", options.delimiter(',')), ("a,b\n1,5", options.decimal('.'))]
    {
        assert_eq!(values(&open(text, options).unwrap()).unwrap(), [1.0, 5.0], "{text}");
    }
}

#[test]
fn too_many_columns_name_the_limit() {
    for has_header in [true, false] {
        let table = open_with("1,".repeat(1 << 20) + "1", ManifestOptions::new().has_header(has_header));
        assert_fails(table, &["line 1 has more than 1048576 columns"]);
    }
}

#[test]
fn spaces_that_align_columns_are_no_missing_values() {
    let spaced = ManifestOptions::new().delimiter(' ');
    assert_eq!(values(&open_with("a b \n1 NaN \n", spaced).unwrap()).unwrap(), [1.0, -1.0]);
    assert_fails(open_with(" 1.0 10.0\n10.0  1.0\n", spaced.has_header(false)), &["line 1", "align"]);
}

#[test]
fn pandas_index_is_no_feature() {
    let table = open("a,__index_level_0__\n5,1\n").unwrap();
    assert_fails(values(&table), &["\"__index_level_0__\" is pandas' index", "`without`"]);
    assert_eq!(table.column::<i64>("__index_level_0__").unwrap().to_vec().unwrap(), [1]);
}

#[test]
fn a_bad_table_gets_its_cause() {
    let table = open("id,a,b,c\nx,1,,9007199254740993\ny,1e99,2.5,1\n").unwrap();
    assert_fails(values(&table), &["table.csv", "\"id\"", "line 2", "\"x\" is not a number", "`without`"]);
    assert_fails(table.column::<f32>("a"), &["\"a\", row 1", "range of f32"]);
    assert_fails(table.column::<i64>("b"), &["\"b\", row 0", "`fill_missing`"]);
    assert_fails(table.fill_missing(&[0.0]).unwrap().column::<i64>("b"), &["row 1", "2.5"]);
    assert_fails(table.column::<i64>("c"), &["too large"]);
    assert_fails(table.without(["price"]), &["no column \"price\"", "\"id\", \"a\""]);
    assert_fails(values(&table.without(table.names()).unwrap()), &["no column is chosen"]);
    assert_fails(open("a,a\n1,2\n").unwrap().select(["a"]), &["rename one"]);
    assert_fails(open("a,b,c\n1,2,3\n4,5"), &["line 3", "after 2 cells"]);
    assert_fails(open("a,b\n1,2,3\n"), &["line 2 has 3 cells"]);
    assert_fails(open("{\"a\": 1}\n"), &["JSON"]);
    assert_fails(open(" \n"), &["table.csv"]);
}

#[cfg(feature = "parquet")]
#[test]
fn parquet_and_its_kin_give_nulls_as_missing() {
    for name in ["plain/pages.parquet", "plain/lz4.feather", "hub/data/train-{00000..00001}-of-00002.parquet"]
    {
        let path = format!("{}/../pinfeed-table/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"));
        let table = pinfeed::Table::options()
            .columns(["label", "score", "name"])
            .open(path)
            .unwrap()
            .to_numbers()
            .unwrap();
        assert_fails(values(&table), &["\"name\"", "row 0", "text"]);
        let expected =
            (0..12).flat_map(|row| [(row % 3) as f32, if row == 4 { -1.0 } else { row as f32 / 2.0 }]);
        assert_eq!(values(&table.without(["name"]).unwrap()).unwrap(), Vec::from_iter(expected));
    }
}
