use std::fs;
use std::path::Path;
use std::sync::Mutex;

use pinfeed::Rng;
use tch::nn::{self, ModuleT};
use tch::vision::{imagenet, resnet};
use tch::{Device, Kind, Tensor};
use tempfile::TempDir;

use crate::pictures::{COLOURS, noisy, save};
use crate::program::{figures, last_figure, refuses, run};

const EVALUATE: &str = env!("CARGO_BIN_EXE_evaluate");
const FINETUNE: &str = env!("CARGO_BIN_EXE_finetune");

/// Saves a network with random weights as `model.safetensors`, and gives the network.
fn random(folder: &Path, network: fn(&nn::Path, i64) -> nn::FuncT<'static>) -> nn::FuncT<'static> {
    // The tests' threads share libtorch's generator.
    static GENERATOR: Mutex<()> = Mutex::new(());
    let _held = GENERATOR.lock();
    tch::manual_seed(0);
    let weights = nn::VarStore::new(Device::Cpu);
    let network = network(&weights.root(), 1000);
    // tch draws a batch norm's scales between 0 and 1, which leaves little of the picture at the last layer.
    for (name, mut variable) in weights.variables() {
        if name.ends_with("weight") && variable.dim() == 1 {
            tch::no_grad(|| variable.init(nn::Init::Const(0.8)));
        }
    }
    weights.save(folder.join("model.safetensors")).unwrap();
    network
}

fn imagenet_folders(root: &Path) {
    (0..1000).for_each(|class| fs::create_dir_all(root.join(format!("{class:03}"))).unwrap());
}

#[test]
fn evaluating_gives_the_networks_own_answer_for_each_picture() {
    let (folder, mut rng) = (TempDir::new().unwrap(), Rng::new(0));
    let folder = folder.path();
    let network = random(folder, resnet::resnet18);
    imagenet_folders(&folder.join("val"));

    let mut expected = Vec::new();
    for (number, colour) in COLOURS.into_iter().chain([[0; 3]]).enumerate() {
        let pixels = noisy(colour, 256, &mut rng);
        let centre = Tensor::from_slice(&pixels).view([256, 256, 3]).narrow(0, 16, 224).narrow(1, 16, 224);
        let input = imagenet::normalize(&centre.permute([2, 0, 1])).unwrap().unsqueeze(0);
        let (probability, guess) = network.forward_t(&input, false).softmax(1, Kind::Float).max_dim(1, false);
        let guess = guess.int64_value(&[0]);
        // The last picture is filed under another class than the network gives it.
        let label = if number < 3 { guess } else { (guess + 1) % 1000 };
        let path = format!("val/{label:03}/picture \"{number}\", whole.ppm");
        save(&folder.join(&path), &pixels);
        expected.push((path, label, guess, probability.double_value(&[0])));
    }
    expected.sort_by(|one, other| one.0.cmp(&other.0));

    let text = run(EVALUATE, folder, "model.safetensors val --answers answers.csv");
    assert_eq!(text, "top-1 accuracy 75.00% on 4 pictures\n");
    let answers = csv::Reader::from_path(folder.join("answers.csv")).unwrap().into_deserialize();
    let answers: Vec<(String, i64, i64, f64)> = answers.map(Result::unwrap).collect();
    assert_eq!(answers.len(), 4);
    for (answer, expected) in answers.iter().zip(&expected) {
        assert_eq!((&answer.0, answer.1, answer.2), (&expected.0, expected.1, expected.2));
        assert!(
            expected.3 < 0.9 && (answer.3 / expected.3 - 1.0).abs() < 1e-3,
            "{answer:?} is not {expected:?}"
        );
    }
}

#[test]
fn other_weights_and_other_classes_are_refused() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    save(&folder.join("val/000/a.ppm"), &[0; 12]);
    refuses(EVALUATE, folder, "model.safetensors val", &["val has 1 class folders"]);

    imagenet_folders(&folder.join("val"));
    refuses(EVALUATE, folder, "model.safetensors val", &["model.safetensors", "No such file"]);
    Tensor::write_safetensors(&[("bn1.bias", Tensor::from(0.0))], folder.join("model.safetensors")).unwrap();
    refuses(EVALUATE, folder, "model.safetensors val", &["is not a ResNet-18", "\"bn1.bias\" of shape [64]"]);
    random(folder, resnet::resnet34);
    refuses(EVALUATE, folder, "model.safetensors val", &["is not a ResNet-18", "layer1.2."]);
}

#[test]
fn fine_tuning_teaches_all_three_heads() {
    let (folder, mut rng) = (TempDir::new().unwrap(), Rng::new(0));
    let folder = folder.path();
    random(folder, resnet::resnet18);
    let mut manifest = String::from("path,breed,age,outdoors\n");
    for number in 0..120 {
        save(&folder.join(format!("photos/{number}.ppm")), &noisy(COLOURS[number % 3], 40, &mut rng));
        let labels = ["siamese,0.5,no", "beagle,3,yes", "pug,1.5,no"][number % 3];
        manifest += &format!("photos/{number}.ppm,{labels}\n");
    }
    fs::write(folder.join("pets.csv"), manifest).unwrap();

    let text =
        run(FINETUNE, folder, "model.safetensors pets.csv --size 32 --epochs 5 --save tuned.safetensors");
    assert!(last_figure(&text, "loss ") < figures(&text, "loss ")[0] / 2.0, "{text}");
    // The best answers that ignore the picture score 33%, 67% and 0.83.
    assert!(last_figure(&text, "breed ") > 90.0 && last_figure(&text, "outdoors ") > 90.0, "{text}");
    assert!(last_figure(&text, "off by ") < 0.6, "{text}");
    let tuned = Tensor::read_safetensors(folder.join("tuned.safetensors")).unwrap();
    assert!(tuned.iter().any(|(name, values)| name == "breed.weight" && values.size() == [3, 512]));
}

#[test]
fn a_bad_manifest_is_named() {
    let folder = TempDir::new().unwrap();
    let cases = [
        ("path,breed,age\na.jpg,pug,2\n", "outdoors"),
        ("path,breed,age,outdoors\na.jpg,pug,two,yes\n", "line 2"),
        ("path,breed,age,outdoors\na.jpg,pug,2,yes\nb.jpg,pug,NaN,yes\n", "NaN"),
        ("path,breed,age,outdoors\na.jpg,pug,2,yes\n", "too few pictures"),
    ];
    for (manifest, cause) in cases {
        fs::write(folder.path().join("pets.csv"), manifest).unwrap();
        refuses(FINETUNE, folder.path(), "model.safetensors pets.csv", &["pets.csv", cause]);
    }
}
