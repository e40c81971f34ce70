// Work that an earlier kernel has done, and loops that keep making new kernels.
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
        (!job->target && is_root(job, node)))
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

// A loop whose operations differ from turn to turn makes a new long chain each time, and each would
// be a new kernel. So buffers count the new long kernels behind their values. Past a few, a long
// chain runs in short pieces, of which there are few kinds, until it has come up several times.
bool is_restless(Planner *planner, Decision *decision) {
  enum { LONG_CHAIN = 12, FEW_NEW_KERNELS = 6, SIGHTINGS_FOR_EACH = 4 };
  const Program *program = &planner->lowering.program;
  uint8_t novelty = 0;
  for (int i = 0; i < program->input_count; i++) {
    const Buffer *buffer = program->feeds[i].array ? program->feeds[i].array->buffer : NULL;
    if (buffer && buffer->novelty > novelty) novelty = buffer->novelty;
  }
  decision->novelty = novelty;
  if (program->step_count < LONG_CHAIN ||
      program->steps[program->step_count - 1].depth < LONG_CHAIN || planner->is_explaining)
    return false;
  uint64_t hash = hash_bytes(program->steps, (size_t)program->step_count * sizeof(Step)) ^
                  hash_bytes(program->uses, (size_t)program->use_count * sizeof(Use));
  __typeof__(*planner->sightings) *seen = &planner->sightings[hash % SIGHTING_SLOTS];
  if (seen->hash != hash) *seen = (__typeof__(*seen)){.hash = hash};
  if (seen->is_fused) return false;
  if (novelty >= FEW_NEW_KERNELS && ++seen->count < (uint32_t)novelty * SIGHTINGS_FOR_EACH)
    return true;
  seen->is_fused = true;
  decision->novelty += novelty < UINT8_MAX;
  return false;
}

bool cut_piece(Planner *planner, const Job *job, Cut *cut) {
  enum { PIECE = 3 };
  Survey *survey = survey_of(planner, job->roots, job->count);
  if (survey->count <= PIECE || survey->is_full) return false;
  survey_sort(survey, job->roots, job->count);
  return cut_narrowly(survey, PIECE, cut, "this loop keeps making new chains");
}
