/** In the order that breaks the last tie. */
export const FLOWS = ["evidence", "user", "business"] as const;
/** The most severe first. */
export const PRODUCT_VERDICTS = ["stop_reframe", "verify", "continue"] as const;
/** The weakest first. */
export const TIERS = ["t0", "t1", "t2", "t3", "t4"] as const;

export type Flow = (typeof FLOWS)[number];
export type ProductVerdict = (typeof PRODUCT_VERDICTS)[number];
export type Tier = (typeof TIERS)[number];
export type Lanes = Record<Flow, { verdict: ProductVerdict; evidence_tier: Tier }>;

/** The fields of a product review that follow from its three lanes. */
export interface Combined {
  combined_verdict: ProductVerdict;
  weakest_flow: Flow;
  evidence_tier: Tier;
}

/** The weakest flow has the most severe verdict, then the lowest tier. The headline tier is the lowest of any lane. */
export function combineLanes(lanes: Lanes): Combined {
  const tier = (flow: Flow): number => TIERS.indexOf(lanes[flow].evidence_tier);
  const strength = (flow: Flow): number =>
    PRODUCT_VERDICTS.indexOf(lanes[flow].verdict) * TIERS.length + tier(flow);
  const lowest = (rank: (flow: Flow) => number): Flow =>
    FLOWS.reduce((least, flow) => (rank(flow) < rank(least) ? flow : least));
  const weakest = lowest(strength);
  return {
    combined_verdict: lanes[weakest].verdict,
    weakest_flow: weakest,
    evidence_tier: lanes[lowest(tier)].evidence_tier,
  };
}

/** The verdicts that evidence of a tier can carry. */
export function verdictsCarriedBy(tier: Tier): readonly ProductVerdict[] {
  return PRODUCT_VERDICTS.slice(0, TIERS.indexOf(tier) + 1);
}
