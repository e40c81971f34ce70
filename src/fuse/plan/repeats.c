// Work that an earlier kernel has done, and loops that keep making new kernels.
#include <math.h>

#include "base/hash.h"
#include "fuse/cost.h"
#include "fuse/plan/rules.h"

// A short chain is computed again if that costs no more than storing it. Not so one that the script
// has built upon after it was computed: a loop would make it longer, and a new kernel, on each
// turn.
static bool may_compute_again(Planner *planner, Node *node, bool can_store_beside) {
  enum { SHORT_CHAIN = 12, FEW_TIMES = 3 };
  const Survey *survey = survey_of(planner, &node, 1);
  if (survey->count > SHORT_CHAIN) return false;
  double cost = BYTE_COST * (double)survey_holdings(survey).bytes;
  double own = BYTE_COST * (double)node_bytes(node);
  if (node->computed >= FEW_TIMES && cost >= own) return false;
  for (int i = 0; i < survey->count; i++) {
    const Node *each = survey->nodes[i];
    if (each->first_planned != node->first_planned || each->recipe || each->op == NODE_REDUCE)
      return false;
    cost += node_cost(each) * (double)node_size(each);
  }
  return cost <= 2 * own + (can_store_beside ? 0 : launch_cost(planner->context));
}

// A running total of a loop's state is no part of the state's graph, so each is cut on its own, and
// the total's part finds every turn's state computed. One more pass costs less than storing them
// all.
static bool is_catching_up(const Job *job, const Node *node) {
  enum { MOST_TOTALS = 6 };
  return job->reason == TOO_MUCH && node->computed <= MOST_TOTALS && !node->recipe &&
         node->op != NODE_REDUCE;
}

bool cut_repeated(Planner *planner, const Job *job, Decision *decision) {
  Lowering *lowering = &planner->lowering;
  Program *program = &lowering->program;
  Cut *cut = &decision->cut;
  *cut = (Cut){.reason = "an earlier kernel computed it too", .is_optional = true};
  decision->beside_count = 0;
  for (int i = 0; i < lowering->visit_count && cut->count < WIDEST_CUT; i++) {
    const Visit *visit = &lowering->visits[i];
    Node *node = visit->node->op == NODE_VIEW ? visit->node->operands->node : visit->node;
    if (!visit->is_repeated || visit->earlier >= 0 || is_stored(node, planner->plan) ||
        (!job->target && is_root(job, node)) || is_catching_up(job, node))
      continue;
    // The same kernel can store what lies at the places of its results.
    bool is_beside = visit->place == 0 && visit->is_whole && node == visit->node && !node->recipe &&
                     lowering->spread < 0 && !job->is_sequential &&
                     decision->beside_count < MOST_BESIDE && program->output_count < MOST_OUTPUTS &&
                     program->group_count < MOST_GROUPS;
    if (may_compute_again(planner, node, is_beside)) continue;
    if (!is_beside) {
      cut->nodes[cut->count++] = node;
      continue;
    }
    program_add_output(program, visit->value, node->array.dtype, &lowering->places[0]);
    decision->beside[decision->beside_count++] = node;
  }
  return cut->count > 0;
}

// A piece has so few nodes that there are few kinds of it.
enum { PIECE = 3 };

// The longest run among the inputs, and the family that has had the most new kernels.
static Novelty inherited_novelty(const Planner *planner) {
  const Program *program = &planner->lowering.program;
  Novelty novelty = {0};
  for (int i = 0; i < program->input_count; i++) {
    const Buffer *buffer = program->feeds[i].array ? program->feeds[i].array->buffer : NULL;
    if (!buffer) continue; // gpu.explain only pretends to store
    Novelty own = buffer->novelty;
    if (own.run > novelty.run) novelty.run = own.run;
    if (planner->family_kernels[own.family] > planner->family_kernels[novelty.family])
      novelty.family = own.family;
  }
  return novelty;
}

// Pieces pass over memory again, so large work earns its kernel in fewer turns.
static uint32_t sighting_weight(const Planner *planner) {
  enum { LAUNCHES_FOR_EACH = 200, MOST = 1 << 16 };
  const Lowering *lowering = &planner->lowering;
  double cost = BYTE_COST * sizeof(float) * lowering->points * lowering->program.step_count;
  return 1 + (uint32_t)fmin(cost / (LAUNCHES_FOR_EACH * launch_cost(planner->context)), MOST);
}

// A loop whose operations differ from turn to turn makes a new graph each time, and each would be a
// new kernel. Chance shapes long chains, and whatever the planner stores by its own choice, so new
// kernels of those two kinds are counted. Past a few, such a graph runs in pieces until it has come
// up several times. A run finds one chain early; a family finds many that feed each other.
bool is_restless(Planner *planner, const Job *job, Decision *decision) {
  enum { LONG_CHAIN = 12, LONGEST_RUN = 6, LARGEST_FAMILY = 20, SIGHTINGS_FOR_EACH = 4 };
  const Program *program = &planner->lowering.program;
  Novelty *novelty = &decision->novelty;
  *novelty = inherited_novelty(planner);
  if (program->step_count <= PIECE || planner->is_explaining) return false;
  bool is_long = program->steps[program->step_count - 1].depth >= LONG_CHAIN;
  if (!is_long && !job->is_optional) return false;
  uint64_t hash = hash_bytes(program->steps, (size_t)program->step_count * sizeof(Step)) ^
                  hash_bytes(program->uses, (size_t)program->use_count * sizeof(Use)) ^
                  hash_bytes(program->outputs, (size_t)program->output_count * sizeof(Output));
  __typeof__(*planner->sightings) *seen = &planner->sightings[hash % SIGHTING_SLOTS];
  if (seen->hash != hash) *seen = (__typeof__(*seen)){.hash = hash};
  if (seen->is_fused) return false;
  uint32_t kernels = planner->family_kernels[novelty->family];
  uint32_t excess = kernels >= LARGEST_FAMILY                ? kernels
                    : is_long && novelty->run >= LONGEST_RUN ? novelty->run
                                                             : 0;
  seen->count += sighting_weight(planner);
  if (seen->count < excess * SIGHTINGS_FOR_EACH) return true;
  seen->is_fused = true;
  novelty->run += is_long && novelty->run < UINT8_MAX;
  if (!novelty->family)
    novelty->family = planner->last_family = planner->last_family % (FAMILIES - 1) + 1;
  planner->family_kernels[novelty->family] = kernels + 1;
  return false;
}

bool cut_piece(Planner *planner, const Job *job, Cut *cut) {
  Survey *survey = survey_of(planner, job->roots, job->count);
  if (survey->count <= PIECE || survey->is_full) return false;
  survey_sort(survey, job->roots, job->count);
  return cut_narrowly(survey, PIECE, cut, "this loop keeps making new chains");
}
