// The reference engine with a planted fault, for proving that checks catch it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "host/engines/registry.hpp"

namespace winding::test {

struct Flaws {
  std::function<void(Job&)> in_job = [](Job&) {};
  std::function<void(TrainerState&)> in_state = [](TrainerState&) {};
  float output_error = 0;
  std::optional<std::string> refusal;
};

class FlawedTrainer final : public Trainer {
 public:
  FlawedTrainer(std::unique_ptr<Trainer> sound, Flaws flaws)
      : sound_(std::move(sound)), flaws_(std::move(flaws)) {}
  double run(std::int64_t steps) override { return sound_->run(steps); }
  double evaluate(const Dataset& data) override { return sound_->evaluate(data); }
  TrainerState state() override {
    TrainerState state = sound_->state();
    flaws_.in_state(state);
    return state;
  }

 private:
  std::unique_ptr<Trainer> sound_;
  Flaws flaws_;
};

class FlawedEngine final : public Engine {
 public:
  FlawedEngine(std::string name, Flaws flaws) : name_(std::move(name)), flaws_(std::move(flaws)) {}
  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::optional<std::string> refusal(const Plan& /*plan*/) const override {
    return flaws_.refusal;
  }
  [[nodiscard]] std::int64_t free_memory() const override { return sound_->free_memory(); }
  Dataset draw(const Source& source, std::uint64_t seed) override {
    return sound_->draw(source, seed);
  }
  Dataset upload(Samples samples) override { return sound_->upload(std::move(samples)); }
  Samples download(const Dataset& data) override {
    Samples samples = sound_->download(data);
    samples.values.back() += flaws_.output_error;
    return samples;
  }
  Dataset apply(const Plan& plan, std::span<const float> weights, const Dataset& data) override {
    return sound_->apply(plan, weights, data);
  }
  Moments moments(const Dataset& data) override { return sound_->moments(data); }
  Dataset scaled(const Dataset& data, const Scaling& scaling) override {
    return sound_->scaled(data, scaling);
  }
  std::vector<std::int64_t> rank_counts(const Dataset& scores, int lowest_charge) override {
    return sound_->rank_counts(scores, lowest_charge);
  }
  std::unique_ptr<Trainer> open(const Job& job, const TrainerState& state) override {
    Job flawed = job;
    flaws_.in_job(flawed);
    return std::make_unique<FlawedTrainer>(sound_->open(flawed, state), flaws_);
  }

 private:
  std::string name_;
  Flaws flaws_;
  std::unique_ptr<Engine> sound_ = make_reference_engine({});
};

}  // namespace winding::test
