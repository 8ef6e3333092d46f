// All the operations. call.h says what they have in common.
#pragma once

#include <lockstep/bucketize.h>
#include <lockstep/concat.h>
#include <lockstep/dynamic_partition.h>
#include <lockstep/dynamic_stitch.h>
#include <lockstep/searchsorted.h>
#include <lockstep/segmented_topk.h>
#include <lockstep/split_v.h>
#include <lockstep/topk.h>
#include <lockstep/where.h>
