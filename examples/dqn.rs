//! DQN with prioritised replay: four actor threads play Catch while the main thread learns.
//!
//! A ball falls from a random column, and the paddle moves one cell a step. A catch earns 1 and a
//! miss -1, so a perfect player's mean return is 1.

use std::sync::Mutex;
use std::thread;
use std::time::Instant;

use anyhow::Result;
use pinfeed::{Compressed, Replay, ReplayWriter, Rng, Sample, StreamLoader, Tch};
use tch::nn::{self, Module, OptimizerConfig};
use tch::{Device, Kind, Reduction, Tensor};

const SIDE: usize = 10;
const ACTIONS: usize = 3;
const ACTORS: usize = 4;
const STEPS: usize = 3000;
const DISCOUNT: f32 = 0.95;
const EXPLORATION: f64 = 0.3;

struct Catch {
    ball_row: usize,
    ball_column: usize,
    paddle: usize,
}

impl Catch {
    fn new(ball_column: usize, paddle: usize) -> Self {
        Self { ball_row: 0, ball_column, paddle }
    }

    fn screen(&self) -> [f32; SIDE * SIDE] {
        let mut screen = [0.0; SIDE * SIDE];
        screen[self.ball_row * SIDE + self.ball_column] = 1.0;
        screen[(SIDE - 1) * SIDE + self.paddle] = 1.0;
        screen
    }

    /// Moves the paddle left (0), not at all (1) or right (2), and returns the reward.
    fn step(&mut self, action: usize) -> f32 {
        self.paddle = (self.paddle + action).saturating_sub(1).min(SIDE - 1);
        self.ball_row += 1;
        match (self.is_over(), self.paddle == self.ball_column) {
            (false, _) => 0.0,
            (true, true) => 1.0,
            (true, false) => -1.0,
        }
    }

    fn is_over(&self) -> bool {
        self.ball_row == SIDE - 1
    }
}

#[derive(Sample)]
struct Transition {
    screen: Compressed<f32>,
    action: i64,
    reward: f32,
    /// 0 at the end of a game.
    discount: f32,
    next_screen: Compressed<f32>,
}

/// Estimates each action's return from a screen.
struct Network {
    weights: nn::VarStore,
    layers: nn::Sequential,
}

impl Network {
    fn new() -> Self {
        let weights = nn::VarStore::new(Device::Cpu);
        let linear =
            |name, from, to| nn::linear(weights.root() / name, from as i64, to as i64, Default::default());
        let layers = nn::seq()
            .add(linear("first", SIDE * SIDE, 64))
            .add_fn(Tensor::relu)
            .add(linear("second", 64, 64))
            .add_fn(Tensor::relu)
            .add(linear("values", 64, ACTIONS));
        Self { weights, layers }
    }

    fn best_action(&self, game: &Catch) -> usize {
        let values = tch::no_grad(|| self.layers.forward(&Tensor::from_slice(&game.screen())));
        values.argmax(0, false).int64_value(&[]) as usize
    }

    /// Over every way in which a game can start.
    fn mean_return(&self) -> f32 {
        let mut total = 0.0;
        for start in 0..SIDE * SIDE {
            let mut game = Catch::new(start / SIDE, start % SIDE);
            while !game.is_over() {
                total += game.step(self.best_action(&game));
            }
        }
        total / (SIDE * SIDE) as f32
    }
}

/// Plays with the learner's latest published weights until the replay closes.
fn act(writer: ReplayWriter<Transition>, published: &Mutex<Network>, mut rng: Rng) -> Result<()> {
    let mut network = Network::new();
    loop {
        network.weights.copy(&published.lock().unwrap().weights)?;
        let mut game = Catch::new(rng.below(SIDE), rng.below(SIDE));
        let mut screen = Compressed::lz4(&game.screen(), [SIDE * SIDE])?;
        while !game.is_over() {
            let action =
                if rng.chance(EXPLORATION) { rng.below(ACTIONS) } else { network.best_action(&game) };
            let reward = game.step(action);
            let discount = if game.is_over() { 0.0 } else { DISCOUNT };
            let next_screen = Compressed::lz4(&game.screen(), [SIDE * SIDE])?;
            let transition = Transition {
                screen,
                action: action as i64,
                reward,
                discount,
                next_screen: next_screen.clone(),
            };
            if writer.insert(transition).is_err() {
                return Ok(());
            }
            screen = next_screen;
        }
    }
}

/// Takes the replay by value: however this ends, dropping it stops the actors.
fn learn(replay: Replay<Transition>, network: &Network, published: &Mutex<Network>) -> Result<()> {
    let loader = StreamLoader::builder(replay.stream()).batch_size(128).build(Tch::new(Device::Cpu))?;
    let mut optimizer = nn::Adam::default().build(&network.weights, 1e-3)?;
    let mut target = Network::new();

    for (step, batch) in loader.iter().take(STEPS).enumerate() {
        if step % 50 == 0 {
            target.weights.copy(&network.weights)?;
            published.lock().unwrap().weights.copy(&network.weights)?;
            replay.set_beta(0.4 + 0.6 * step as f64 / STEPS as f64)?;
        }
        let batch = batch?;
        let TransitionBatch { screen, action, reward, discount, next_screen } = batch.items;
        let goals = tch::no_grad(|| reward + discount * target.layers.forward(&next_screen).amax(1, false));
        let values = network.layers.forward(&screen).gather(1, &action.unsqueeze(1), false).squeeze_dim(1);
        let losses = values.huber_loss(&goals, Reduction::None, 1.0);
        optimizer.backward_step(&(losses * batch.weights).mean(Kind::Float));

        let priorities = (values.detach() - goals).abs() + 1e-3;
        replay.update_priorities(&Vec::try_from(batch.keys)?, &Vec::try_from(priorities)?)?;
    }
    println!("{STEPS} steps took {} samples from {} transitions", replay.sampled(), replay.inserted());
    Ok(())
}

fn main() -> Result<()> {
    tch::manual_seed(0);
    // The network is too small to divide, and the actors need the other cores.
    tch::set_num_threads(1);
    let (network, published) = (Network::new(), Mutex::new(Network::new()));
    println!("mean return before: {:.2}", network.mean_return());

    let (writer, replay) =
        Replay::builder(10_000).prioritized(0.6).min_fill(1000).samples_per_insert(8.0).build()?;
    let start = Instant::now();
    thread::scope(|scope| {
        let spawn = |(writer, seed)| {
            let published = &published;
            scope.spawn(move || act(writer, published, Rng::new(seed)))
        };
        let actors: Vec<_> = vec![writer; ACTORS].into_iter().zip(0..).map(spawn).collect();
        let learned = learn(replay, &network, &published);
        actors.into_iter().try_for_each(|actor| actor.join().expect("an actor panicked")).and(learned)
    })?;
    println!("mean return after {:.0?}: {:.2}", start.elapsed(), network.mean_return());
    Ok(())
}
